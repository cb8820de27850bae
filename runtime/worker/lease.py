"""A worker's own lease, and whom it takes for dead."""

from dataclasses import dataclass

from ..commit.commit import Commit
from ..store.lock_files import LockFile

NEWCOMER_PATIENCE_MS = 2_000


@dataclass(frozen=True)
class Lease:
    lock_file: LockFile
    expires_at_ms: int = 0
    trust_others_from_ms: int = 0
    """Until then, another's lease that has run out does not show that it is dead."""

    def renewed(self, commit: Commit) -> "Lease":
        now_ms, lease_ms = commit.now_ms, commit.setup.policy.lease_ms
        if lease_ms * 3 // 4 <= self.expires_at_ms - now_ms <= lease_ms:
            return self
        trust_from_ms = self.trust_others_from_ms
        if not self.expires_at_ms:  # the store may only just be back, and the others still trying
            trust_from_ms = now_ms + min(lease_ms, NEWCOMER_PATIENCE_MS)
        elif not lease_ms // 2 <= self.expires_at_ms - now_ms <= lease_ms:
            # A store that failed, or whose clock jumped, did so for the others too. Give them time.
            trust_from_ms = now_ms + lease_ms
        self.lock_file.restore()
        commit.tx.run("renew_worker", commit.worker, now_ms + lease_ms)
        return Lease(self.lock_file, now_ms + lease_ms, trust_from_ms)

    def dead_among(self, commit: Commit, owners: set[str]) -> list[str]:
        """`owners` must have been read first, so that no new worker looks dead."""
        leases, now_ms = commit.tx.workers(), commit.now_ms
        return [
            worker
            for worker in sorted((owners | leases.keys()) - {commit.worker})
            if leases.get(worker, 0) < now_ms >= self.trust_others_from_ms
            or self.lock_file.has_died(worker)
        ]
