"""Keeps trained models: the shipped one in the user's cache folder, and the taught one in Redis for all workers."""

import hashlib
from functools import cache
from pathlib import Path
from typing import cast

from redis import Redis

from backends.encoders.inference import EMBEDDER
from basics import courtesies, sentences
from cases.storage import keys
from cases.storage.examples import Examples
from judgement import ridge
from judgement.intent.model import Model
from judgement.saved import Arrays, packed, trained_once, unpacked

_TRAINING_SECONDS = 300
_RECIPE = ("examples.jsonl", "unclear.jsonl", "features.py", "model.py", "training.py")

_current: dict[str, Model] = {}  # at most one, by the version of its examples


@cache
def _recipe() -> str:
    """Changes with anything that a model depends on, so that an upgrade never uses an older release's."""
    shared = [Path(str(module.__file__)) for module in (courtesies, sentences, ridge)]
    files = b"".join(path.read_bytes() for path in [*map(Path(__file__).with_name, _RECIPE), *shared])
    return hashlib.sha256(files + EMBEDDER.encode()).hexdigest()[:16]


@cache
def shipped_model() -> Model:
    return Model(**trained_once("classifier", _recipe(), _train_shipped))


def current_model(redis: Redis | None, *, may_lag: bool = True) -> Model:
    """Costs one GET while nothing changes. With `may_lag`, the last model serves while another process trains."""
    if redis is None or not (version := Examples(redis).version()):
        return shipped_model()
    if model := _current.get(version):
        return model
    recipe, trained_on = cast(list[bytes | None], redis.hmget(keys.EXAMPLES_MODEL, ["recipe", "version"]))
    usable = recipe == _recipe().encode()
    if may_lag and trained_on != version.encode() and redis.exists(keys.EXAMPLES_TRAINING):
        return next(iter(_current.values()), None) or (_stored(redis) if usable else None) or shipped_model()
    model = _stored(redis) if usable else None
    if not model or trained_on != version.encode():
        model = _train_and_share(redis, version, model)
    _current.clear()
    _current[version] = model
    return model


def _stored(redis: Redis) -> Model | None:
    arrays = unpacked(cast(bytes | None, redis.hget(keys.EXAMPLES_MODEL, "arrays")) or b"")
    return Model(**arrays) if arrays else None


def _train_shipped() -> Arrays:
    from judgement.intent.training import train  # with SciPy, which judging does not need

    return vars(train([], {}))


def _train_and_share(redis: Redis, version: str, last: Model | None) -> Model:
    redis.set(keys.EXAMPLES_TRAINING, version, ex=_TRAINING_SECONDS)
    try:
        from judgement.intent.training import train

        examples = Examples(redis)
        model = train(examples.all(), (last or shipped_model()).known_meanings())
        examples.keep_model(version, {"recipe": _recipe().encode(), "arrays": packed(vars(model))})
        return model
    finally:
        redis.delete(keys.EXAMPLES_TRAINING)
