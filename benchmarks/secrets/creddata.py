"""Write the lines that Samsung's CredData labels, in the repositories at hand, as a file for score.py.

python -m benchmarks.secrets.creddata --clones FOLDER OWNER/NAME... > FORMS.json

FOLDER holds clones, named OWNER+NAME, of Samsung/CredData and of each repository given.
"""

import argparse
import csv
import hashlib
import json
import sys
import zlib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from benchmarks.secrets.sources import Source, files

CREDDATA = Source("Samsung/CredData", "c2e5761aa1", "code", "snapshot.json meta/*.csv")
# CredData also counts every UUID, nonce and salt as a credential. The masker is meant to keep those.
CATEGORIES = {"Password", "Secret", "Token", "Key", "API", "Auth", "Credential", "URL Credentials"}


def labelled_lines(
    clones: Path, repository: str, meta: dict[str, str]
) -> Iterator[tuple[str, list[dict[str, str]]]]:
    """Each labelled line of the repository, with its rows of labels."""
    snapshot = next(key for key, url in json.loads(meta["snapshot.json"]).items() if url.endswith(repository))
    rows = defaultdict(lambda: defaultdict(list))
    for row in csv.DictReader(meta[f"meta/{zlib.crc32(bytes.fromhex(snapshot)):08x}.csv"].splitlines()):
        if row["LineStart"] == row["LineEnd"]:
            rows[row["FileID"]][int(row["LineStart"])].append(row)
    for path, text in files(clones, Source(repository, snapshot[:40], "code", "*")):
        lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
        for number, labels in rows[hashlib.sha256(path.encode()).hexdigest()[:8]].items():
            yield lines[number - 1], labels


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--clones", type=Path, required=True)
    parser.add_argument("repositories", nargs="+")
    arguments = parser.parse_args()
    meta = dict(files(arguments.clones, CREDDATA))
    secrets, ordinary = {}, {}
    for repository in arguments.repositories:
        for line, labels in labelled_lines(arguments.clones, repository, meta):
            if all(label["GroundTruth"] == "F" for label in labels):
                ordinary[line.strip()] = None
            for label in labels:
                is_credential = label["GroundTruth"] == "T" and CATEGORIES & set(label["Category"].split(":"))
                if is_credential and label["ValueStart"] and label["ValueEnd"]:
                    secrets[line.strip()] = line[int(label["ValueStart"]) : int(label["ValueEnd"])]
    forms = [{"text": text, "secret": secret} for text, secret in secrets.items() if secret]
    json.dump({"secrets": forms, "ordinary": list(ordinary)}, sys.stdout, indent=1)


if __name__ == "__main__":
    main()
