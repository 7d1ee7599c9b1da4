"""Whether a folder is a safe place for SQLite, which needs real file locks and its files to itself."""

import re
from pathlib import Path

_NETWORK = re.compile(r"nfs|cifs|smb|afp|sshfs|webdav|davfs|9p|rclone|remote")
_SYNCED = re.compile(
    r"(Dropbox|OneDrive|Google ?Drive|Nextcloud|iCloud ?Drive|Mobile Documents|CloudStorage)\b"
)


def hazard(folder: Path) -> str | None:
    import psutil

    folder = folder.resolve()
    mounts = [mount for mount in psutil.disk_partitions(all=True) if folder.is_relative_to(mount.mountpoint)]
    nearest = max(mounts, key=lambda mount: len(mount.mountpoint), default=None)
    if synced := next((part for part in folder.parts if _SYNCED.match(part)), None):
        place = f"a synced folder ({synced})"
    elif folder.drive.startswith("\\\\") or (
        nearest and (_NETWORK.search(nearest.fstype) or "remote" in nearest.opts.split(","))
    ):
        place = "a network drive"
    else:
        return None
    return f"the data folder is on {place}, where SQLite can be corrupted; move it to a local disk and set SLM_HOME"
