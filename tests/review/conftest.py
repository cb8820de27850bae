from one_core import no_forks  # noqa: F401
