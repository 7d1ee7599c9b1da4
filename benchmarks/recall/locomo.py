"""Turn LoCoMo's public file into labelled histories, keeping the questions of categories 1 to 4.

    python -m benchmarks.recall.locomo locomo10.json locomo.jsonl.gz

The data and its labels are by Maharana et al. (2024), github.com/snap-research/locomo, under CC BY-NC 4.0.
"""

import gzip
import json
import re
import sys
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

KINDS = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop"}


def history(sample: dict[str, Any]) -> dict[str, Any]:
    talk, memories = sample["conversation"], []
    for session in sorted(filter(re.compile(r"session_\d+").fullmatch, talk), key=lambda name: int(name[8:])):
        at = datetime.strptime(talk[f"{session}_date_time"], "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
        for turn in talk[session]:
            caption = f" [image: {turn['blip_caption']}]" if turn.get("blip_caption") else ""
            said = {"ref": turn["dia_id"], "speaker": turn["speaker"], "text": turn["text"] + caption}
            memories.append(said | {"session": session, "at": at.isoformat()})
    refs, questions = {memory["ref"] for memory in memories}, []
    for asked in sample["qa"]:
        evidence = sorted(refs.intersection(re.findall(r"D\d+:\d+", " ".join(asked["evidence"]))))
        if evidence and asked["category"] in KINDS:
            questions.append(
                {"text": asked["question"], "kind": KINDS[asked["category"]], "evidence": evidence}
            )
    return {"name": sample["sample_id"], "memories": memories, "questions": questions}


if __name__ == "__main__":
    with gzip.open(sys.argv[2], "wt", encoding="utf-8") as file:
        file.writelines(json.dumps(history(one)) + "\n" for one in json.loads(Path(sys.argv[1]).read_bytes()))
