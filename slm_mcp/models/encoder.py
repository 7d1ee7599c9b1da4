"""A prepared model in memory: its tokenizer, vocabulary table and inference session."""

import hashlib
import mmap
import os
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
import psutil
from numpy.typing import NDArray

from slm_mcp.models.fetch import CARD, ModelError

Tokens = Sequence[int]
Output = NDArray[np.float32]

_TOKENIZERS: WeakValueDictionary[bytes, Callable[..., Any]] = WeakValueDictionary()


def _encoding(parse: Callable[[str], Any], definition: bytes) -> Callable[..., Any]:
    """The tokenizer's `encode`, shared by the models that have the same one."""
    key = hashlib.sha256(definition).digest()
    if (encode := _TOKENIZERS.get(key)) is None:
        tokenizer = parse(definition.decode())
        if hasattr(tokenizer, "compile"):
            encode = partial(tokenizer.compile().encode, encode_special_tokens=True)
        else:  # the sentence-transformers extra holds tokenizers below 1.0
            tokenizer.encode_special_tokens = True
            encode = partial(tokenizer.encode)
        _TOKENIZERS[key] = encode
    return encode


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
        # Weights are repacked as they load, and the arena would keep the room that the originals took.
        options.add_session_config_entry("session.use_device_allocator_for_initializers", "1")
        # The graph is fused already.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.log_severity_level = 4
        try:
            self._session = onnxruntime.InferenceSession(
                folder / "graph.onnx", options, ["CPUExecutionProvider"]
            )
            self._encode = _encoding(Tokenizer.from_str, (folder / "tokenizer.json").read_bytes())
            words = np.load(folder / "words.npy", mmap_mode="r")
        except (
            state.InvalidProtobuf,
            state.InvalidGraph,
            state.InvalidArgument,
            state.Fail,
            ValueError,
        ) as error:
            (folder / CARD).unlink(missing_ok=True)
            raise ModelError(f"The model in {folder} is damaged; it is rebuilt at the next start.") from error
        self._words, self._mapping = np.asarray(words), words.base
        psutil.heap_trim()  # loading frees several times what it keeps
        marks = self._encode("").ids
        self.start, self.end = int(marks[0]), int(marks[-1])

    def tokenize(self, text: str) -> list[int]:
        """Token ids, uncut and without markers. A literal "[SEP]" in the text stays text."""
        return list(self._encode(text.encode(errors="replace").decode(), add_special_tokens=False).ids)

    def each(self, job: Callable[[Tokens], Output], sequences: Sequence[Tokens]) -> list[Output]:
        """`job` of each sequence, on as many cores as the settings allow."""
        if min(len(sequences), self._threads) < 2:
            outputs = list(map(job, sequences))
        else:
            with ThreadPoolExecutor(self._threads) as pool:
                outputs = list(pool.map(job, sequences))
        if sys.platform != "win32":  # each row read maps its neighbours too, and soon the whole table
            self._mapping.madvise(mmap.MADV_DONTNEED)
        return outputs

    def run(self, first: Tokens, second: Tokens = ()) -> Output:
        """The graph's output for one sequence of tokens, or for a pair."""
        ids = [self.start, *first, self.end, *([*second, self.end] if second else [])]
        types = (np.arange(len(ids)) >= len(first) + 2).astype(np.int64)
        words = self._words[ids].astype(np.float32)[None]
        output: Output = self._session.run(None, {"words": words, "types": types})[0][0]
        return output
