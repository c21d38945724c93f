"""One request to a language model. This is the only code that sends readings anywhere."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import requests
from pydantic import Field, PositiveInt

from lsc_helpers.experiments.labelling.brief import BRIEF, Answers
from lsc_helpers.experiments.labelling.replies import Reply
from lsc_helpers.runtime.errors import LscError
from lsc_helpers.runtime.settings import Settings

# The SDK refuses a larger request unless it is streamed.
MOST_OUTPUT_TOKENS = 21_000
# A local server with no graphics card can take longer than the SDK's ten minutes.
REPLY_SECONDS = 3600
CONNECT_SECONDS = 5
# Replies are kept with the Messages API's words.
STOP_REASONS = {"stop": "end_turn", "length": "max_tokens", "content_filter": "refusal"}


class LanguageModel(Settings):
    """params/03_labeller_gate.yml explains each setting."""

    run: bool
    model: str = Field(min_length=1)
    address: str = Field(pattern=r"^https?://[^\s/]")
    api: Literal["messages", "chat"] = "messages"
    key_variable: str | None = Field(min_length=1)
    cards_per_request: PositiveInt
    max_tokens: int = Field(gt=0, le=MOST_OUTPUT_TOKENS)
    token_budget: PositiveInt = 5_000_000
    retries: int = Field(ge=0)
    replies_folder: Path | None


class _RequestError(Exception):
    """With what the service said."""


def ask(settings: LanguageModel, texts: Mapping[str, str], folder: Path) -> Reply:
    """`texts` are the cards by id, and `folder` is where replies are kept."""
    # A local server wants no key, but the SDK wants something.
    if not (key := os.environ.get(settings.key_variable) if settings.key_variable else "none"):
        raise LscError(f"The language-model labeller needs an API key in the variable {settings.key_variable}.")
    cards = "\n\n".join(f"## Card {name}\n{text}" for name, text in texts.items())
    send = _by_chat if settings.api == "chat" else _by_messages
    try:
        return send(settings, key, list(texts), cards)
    except _RequestError as error:
        raise LscError(
            f"{settings.address} did not label the cards: {str(error)[:300]} The replies so far are kept in "
            f"{folder}. Check language_model.address, language_model.model and the key, or wait if the service is "
            "busy, and run again to go on from there."
        ) from None


def _by_messages(settings: LanguageModel, key: str, ids: list[str], cards: str) -> Reply:
    try:
        import anthropic
    except ImportError:
        raise LscError("The language-model labeller needs: pip install '.[llm]'") from None
    # The SDK would send these, which may be another service's secrets, to any address.
    foreign_headers = {name: os.environ.pop(name) for name in ["ANTHROPIC_CUSTOM_HEADERS"] if name in os.environ}
    try:
        # With both the key and the address given, the SDK looks for neither in the environment or on disk.
        with anthropic.Anthropic(
            api_key=key,
            base_url=settings.address,
            max_retries=settings.retries,
            timeout=anthropic.Timeout(REPLY_SECONDS, connect=CONNECT_SECONDS),
        ) as client:
            message = client.messages.create(
                model=settings.model,
                max_tokens=settings.max_tokens,
                system=BRIEF,
                messages=[{"role": "user", "content": cards}],
                output_config={"format": {"type": "json_schema", "schema": anthropic.transform_schema(Answers)}},
            )
    except anthropic.APIError as error:
        raise _RequestError(error.message) from None
    finally:
        os.environ.update(foreign_headers)
    if not isinstance(message, anthropic.types.Message) or message.content is None or message.usage is None:
        raise LscError(f"{settings.address} does not answer as the Messages API does. Check language_model.address.")
    text = "".join(block.text for block in message.content if block.type == "text")
    usage = message.usage
    counts = [usage.input_tokens, usage.cache_creation_input_tokens, usage.cache_read_input_tokens, usage.output_tokens]
    return Reply(ids, settings.max_tokens, message.stop_reason, text, sum(filter(None, counts)))


def _by_chat(settings: LanguageModel, key: str, ids: list[str], cards: str) -> Reply:
    """Chat Completions, through which a local server holds even a small model to the schema."""
    schema = Answers.model_json_schema()
    schema["$defs"]["Answer"]["properties"]["card"]["enum"] = ids
    schema["properties"]["labels"] |= {"minItems": len(ids), "maxItems": len(ids)}
    request: dict[str, Any] = {
        "model": settings.model,
        "max_tokens": settings.max_tokens,
        "messages": [{"role": "system", "content": BRIEF}, {"role": "user", "content": cards}],
        "response_format": {"type": "json_schema", "json_schema": {"name": "labels", "schema": schema}},
    }
    try:
        with requests.Session() as session:
            # No proxy and no redirect may take the readings anywhere else.
            session.trust_env = False
            response = session.post(
                f"{settings.address.rstrip('/')}/v1/chat/completions",
                json=request,
                headers={"Authorization": f"Bearer {key}"},
                timeout=(CONNECT_SECONDS, REPLY_SECONDS),
                allow_redirects=False,
            )
    except requests.RequestException as error:
        raise _RequestError(f"{type(error).__name__}.") from None
    if response.status_code != requests.codes.ok:
        raise _RequestError(f"{response.status_code} {response.text}")
    try:
        body = response.json()
        choice, tokens = body["choices"][0], int(body["usage"]["total_tokens"])
        stop_reason, text = choice["finish_reason"], choice["message"]["content"] or ""
    except (ValueError, LookupError, TypeError):
        raise LscError(
            f"{settings.address} does not answer as Chat Completions does. Check language_model.address."
        ) from None
    return Reply(ids, settings.max_tokens, STOP_REASONS.get(stop_reason, stop_reason), text, tokens)
