"""A language model run in this process, through the optional transformers package."""

import threading
import time
from typing import Any

from slm_mcp.models.fetch import ModelError
from slm_mcp.models.language import Emit, LlmError, Request, TooLong, Usage, too_slow

NEEDS_EXTRA = "running a model in process needs the qwen extra; install slm again from its clone as '.[qwen]'"
_OFFLOAD_TOKENS = 8192  # a shorter KV cache fits beside 4-bit weights on a small GPU, where it is faster


class InProcess:
    def __init__(self, name: str, threads: int) -> None:
        try:
            import torch
            import transformers
        except ImportError as error:
            raise ModelError(NEEDS_EXTRA) from error
        torch.set_num_threads(threads)
        self._on_cuda = torch.cuda.is_available()
        options: dict[str, Any] = {"device_map": "auto"}
        if self._on_cuda:
            options["quantization_config"] = transformers.BitsAndBytesConfig(
                load_in_4bit=True, bnb_4bit_quant_type="nf4", bnb_4bit_compute_dtype=torch.float16
            )
        try:
            self._tokenizer = _pretrained(transformers.AutoTokenizer, name)
            self._model = _pretrained(
                transformers.AutoModelForCausalLM, name, use_safetensors=True, **options
            )
        except (OSError, ValueError, ImportError) as error:
            cause = str(error).strip().partition("\n")[0]
            raise ModelError(f"transformers cannot load {name}: {cause}") from error
        self._lock = threading.Lock()

    def generate(self, request: Request, emit: Emit) -> Usage:
        deadline = time.monotonic() + request.seconds
        if not self._lock.acquire(timeout=request.seconds):
            raise too_slow(request.seconds)

        def pass_on(piece: str, stream_end: bool = False) -> None:
            emit(piece)
            if time.monotonic() > deadline and not stream_end:
                raise too_slow(request.seconds)

        try:
            return self._generate(request, pass_on)
        except RuntimeError as error:  # which is how torch runs out of memory
            raise LlmError(
                f"the model failed ({str(error).splitlines()[0][:200]}); try a smaller one"
            ) from error
        finally:
            self._lock.release()

    def _generate(self, request: Request, emit: Emit) -> Usage:
        from transformers import TextStreamer

        # Nothing holds the model to the schema here, but it seldom leaves an object that was begun for it.
        opening = f'{{"{next(iter(request.schema["properties"]))}":' if request.schema else ""
        prompt = self._tokenizer.apply_chat_template(
            [message._asdict() for message in request.messages],
            tokenize=False,
            add_generation_prompt=True,
            enable_thinking=False,
        )
        inputs = self._tokenizer(prompt + opening, return_tensors="pt", add_special_tokens=False)
        length = inputs["input_ids"].shape[1]
        window = self._model.config.get_text_config().max_position_embeddings
        if length + request.max_tokens > window:
            raise TooLong(f"the model's context holds {window:,} tokens; lower llm.context to match it")
        streamer = TextStreamer(self._tokenizer, skip_prompt=True, skip_special_tokens=True)
        streamer.on_finalized_text = emit
        emit(opening)
        output = self._model.generate(
            **inputs.to(self._model.device),
            max_new_tokens=request.max_tokens,
            do_sample=False,
            streamer=streamer,
            cache_implementation="offloaded" if self._on_cuda and length > _OFFLOAD_TOKENS else None,
        )
        return Usage(length, output.shape[1] - length)


def _pretrained(kind: Any, name: str, **options: Any) -> Any:
    """From the cache if it is there, since transformers would otherwise ask the hub at every start."""
    from slm_mcp.models.download import configure_hub  # the hub client is slow to import

    configure_hub()
    try:
        return kind.from_pretrained(name, local_files_only=True, trust_remote_code=False, **options)
    except OSError, ValueError:
        return kind.from_pretrained(name, trust_remote_code=False, **options)
