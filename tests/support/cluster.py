"""Throwaway PostgreSQL clusters and poolers, on loopback. No existing server is ever used."""

import os
import shutil
import signal
import subprocess
import tempfile
import time
from functools import cache
from itertools import count
from pathlib import Path

import psycopg
from ports import free_port

USER, PASSWORD = "turnproof", "hunter2"
PATIENCE_S = 60
# PostgreSQL and PgBouncer refuse to run as root.
ACCOUNT = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}


class Missing(Exception):
    """A program is not installed."""


@cache
def program(name):
    """Debian keeps the server's programs off the PATH."""
    debian = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")), reverse=True)
    if found := shutil.which(name) or shutil.which(name, path=":".join([*debian, "/usr/sbin"])):
        return found
    raise Missing(f"{name} is not installed")


def url_at(port, database="postgres"):
    return f"postgresql://{USER}:{PASSWORD}@127.0.0.1:{port}/{database}"


class Server:
    """A process with a folder and a port of its own, from `with` to the end of that block."""

    STOP = signal.SIGTERM

    def __enter__(self):
        self.folder, self.port = Path(tempfile.mkdtemp(prefix="turnproof-")), free_port()
        self.url, self.process = url_at(self.port), None
        try:
            if ACCOUNT:
                os.chown(self.folder, ACCOUNT["user"], ACCOUNT["group"])
            self.prepare()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def spawn(self, name, *arguments):
        command = [program(name), *arguments]
        with (self.folder / "log").open("a") as log:
            return subprocess.Popen(command, cwd=self.folder, stdout=log, stderr=log, **ACCOUNT)

    def log(self):
        return (self.folder / "log").read_text()

    def start(self):
        self.process, give_up_at = self.spawn(*self.command()), time.monotonic() + PATIENCE_S
        while True:
            try:
                return self.sql("SELECT 1")
            except psycopg.OperationalError:
                if self.process.poll() is not None or time.monotonic() > give_up_at:
                    raise RuntimeError(f"the server did not start:\n{self.log()}") from None
                time.sleep(0.05)

    def stop(self):
        if self.process:
            self.process.send_signal(self.STOP)
            self.process.wait()

    def sql(self, statement, *values):
        with psycopg.connect(self.url, autocommit=True) as connection:
            cursor = connection.execute(statement, values or None)
            return None if cursor.description is None else cursor.fetchall()


class Cluster(Server):
    """`stop` is a crash: nothing is written out, and `start` has to recover from the log."""

    STOP = signal.SIGQUIT

    def __init__(self, **settings):
        self.settings, self._numbers = settings, count(1)

    def prepare(self):
        if self.spawn(
            "initdb", "-U", USER, "-E", "UTF8", "--no-locale", "--no-sync", "data"
        ).wait():
            raise RuntimeError(self.log())
        # Checking a password takes longer than most tests do, so only a stranger's is checked.
        rules = "host all stranger 127.0.0.1/32 scram-sha-256\nhost all all 127.0.0.1/32 trust\n"
        rules += "host replication all 127.0.0.1/32 trust\n"
        (self.folder / "data" / "pg_hba.conf").write_text(rules)

    def command(self):
        place = {"listen_addresses": "127.0.0.1", "port": self.port, "unix_socket_directories": ""}
        settings = [f"--{name}={value}" for name, value in (place | self.settings).items()]
        return "postgres", "-D", "data", *settings

    def set(self, name, value):
        self.sql(f"ALTER SYSTEM SET {name} = '{value}'")
        self.sql("SELECT pg_reload_conf()")

    def new_store(self):
        return f"{self.url}?schema=store_{next(self._numbers)}"

    def empty_stores(self):
        """One store, again and again: to empty its tables takes far less than to make them."""
        yield (store := self.new_store())
        query = "SELECT schemaname || '.' || tablename FROM pg_tables WHERE schemaname = %s"
        tables = [name for (name,) in self.sql(query, schema_of(store)) if "version" not in name]
        while True:
            self.sql("".join(f"DELETE FROM {table};" for table in tables))
            yield store


class Replica(Cluster):
    def __init__(self, primary):
        super().__init__(**primary.settings)
        self.primary = primary

    def prepare(self):
        copy = "-d", self.primary.url, "-D", "data", "-R", "-N", "-c", "fast"
        if self.spawn("pg_basebackup", *copy).wait():
            raise RuntimeError(self.log())


class Pooler(Server):
    """PgBouncer in transaction mode, with so few sessions that every node has to share them."""

    def __init__(self, cluster):
        self.cluster = cluster

    def prepare(self):
        (self.folder / "users").write_text(f'"{USER}" "{PASSWORD}"\n')
        (self.folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={self.cluster.port}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {self.port}\nunix_socket_dir =\n"
            "auth_type = trust\nauth_file = users\npool_mode = transaction\n"
            "default_pool_size = 3\nserver_round_robin = 1\n"
        )

    def command(self):
        return "pgbouncer", "pgbouncer.ini"


def schema_of(store):
    return store.partition("schema=")[2]


def through(server, store):
    """The same store, by way of a pooler or a proxy."""
    return f"{url_at(server.port)}?{store.partition('?')[2]}"
