"""A prepared model in memory: its tokenizer, vocabulary table and inference session."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from slm_mcp.models.fetch import CARD, ModelError

Tokens = Sequence[int]
Output = NDArray[np.float32]


def _uncut(tokenizer: Any) -> Callable[..., Any]:
    """The tokenizer's `encode`, without the padding and truncation that its file asks for."""
    if hasattr(tokenizer, "compile"):
        return partial(tokenizer.compile().encode, encode_special_tokens=True, padding=None, truncation=None)
    # The sentence-transformers extra holds tokenizers below 1.0.
    tokenizer.no_padding()
    tokenizer.no_truncation()
    tokenizer.encode_special_tokens = True
    return partial(tokenizer.encode)


class Encoder:
    """Runs each sequence by itself, on one core.

    That needs no padding, bounds memory by the model's window, lets a query in between any two passages
    of an import, and makes a text's vector independent of what is embedded with it. Two cores get through
    two short sequences sooner than they share one.
    """

    def __init__(self, folder: Path, threads: int) -> None:
        self._threads = threads
        # Read at import. Without it the runtime keeps a device id and queues events for upload.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        try:
            import onnxruntime
            from onnxruntime.capi import onnxruntime_pybind11_state as state
            from tokenizers import Tokenizer
        except ImportError as error:
            raise ModelError(
                f"Models cannot run here ({error}); reinstall onnxruntime and tokenizers."
            ) from error

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.inter_op_num_threads = 1
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.enable_mem_pattern = False
        # The graph is fused already.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.log_severity_level = 4
        try:
            self._session = onnxruntime.InferenceSession(
                folder / "graph.onnx", options, ["CPUExecutionProvider"]
            )
            self._encode = _uncut(Tokenizer.from_file(str(folder / "tokenizer.json")))
            self._words = np.asarray(np.load(folder / "words.npy", mmap_mode="r"))
        except (
            state.InvalidProtobuf,
            state.InvalidGraph,
            state.InvalidArgument,
            state.Fail,
            ValueError,
        ) as error:
            (folder / CARD).unlink(missing_ok=True)
            raise ModelError(f"The model in {folder} is damaged; it is rebuilt at the next start.") from error
        marks = self._encode("").ids
        self.start, self.end = int(marks[0]), int(marks[-1])

    def tokenize(self, text: str) -> list[int]:
        """Token ids, uncut and without markers. A literal "[SEP]" in the text stays text."""
        return list(self._encode(text.encode(errors="replace").decode(), add_special_tokens=False).ids)

    def each(self, job: Callable[[Tokens], Output], sequences: Sequence[Tokens]) -> list[Output]:
        """`job` of each sequence, on as many cores as the settings allow."""
        if min(len(sequences), self._threads) < 2:
            return list(map(job, sequences))
        with ThreadPoolExecutor(self._threads) as pool:
            return list(pool.map(job, sequences))

    def run(self, first: Tokens, second: Tokens = ()) -> Output:
        """The graph's output for one sequence of tokens, or for a pair."""
        ids = [self.start, *first, self.end, *([*second, self.end] if second else [])]
        types = (np.arange(len(ids)) >= len(first) + 2).astype(np.int64)
        words = self._words[ids].astype(np.float32)[None]
        output: Output = self._session.run(None, {"words": words, "types": types})[0][0]
        return output
