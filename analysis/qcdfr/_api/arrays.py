"""The Python interface to the engine itself."""

from collections.abc import Mapping

from numpy.typing import ArrayLike

from qcdfr._base.arrays import Array
from qcdfr._base.errors import InputError
from qcdfr._native.batches import Batches, Decodings, Instances
from qcdfr._runs.progress import warn_all
from qcdfr._study.study import StudySource, read_study


class Engine:
    """Draws and decodes the instances of one task as NumPy arrays, in the calling thread.

    Every array has one row for each instance. Keys, errors and noise are given by their indices.

    Args:
        study: A path, the name of a shipped study, or a dictionary shaped like a study file. It
            must have one task. A dictionary needs a decoder only for `decode`.

    Example:
        >>> engine = qcdfr.Engine({"decoder": "bgf-l1"})
        >>> drawn = engine.instances(range(100))
        >>> engine.counters(drawn.keys, drawn.syndromes).shape
        (100, 24646)
        >>> int(engine.decode(drawn.keys, drawn.errors).success.sum())
        100
    """

    def __init__(self, study: StudySource) -> None:
        self._has_decoder = not isinstance(study, Mapping) or "decoder" in study
        if isinstance(study, Mapping):
            study = {"decoder": {"kind": "bf-max"}, **study}
        read = read_study(study)
        if len(read.tasks) > 1:
            raise InputError(f"an Engine needs a study with one task, not {len(read.tasks):,}")
        warn_all(read.notes)
        self._batches = Batches(read.tasks[0])

    def instances(self, trials: ArrayLike) -> Instances:
        """Draws the instances that a run meets in those trials.

        Args:
            trials: The trials' indices, such as `range(1000)`.

        Returns:
            `keys` of shape (trials, n0, d), `errors` (trials, t) and `noise` (trials,
            syndrome_noise), with sorted indices; and `syndromes` (trials, r), with zeros and ones.
        """
        return self._batches.instances(trials)

    def counters(self, keys: ArrayLike, syndromes: ArrayLike) -> Array:
        """Counts the unsatisfied checks of every position.

        Args:
            keys: Indices, of shape (instances, n0, d).
            syndromes: Zeros and ones, of shape (instances, r).

        Returns:
            The counters, of shape (instances, n0 * r).
        """
        return self._batches.counters(keys, syndromes)

    def decode(
        self,
        keys: ArrayLike,
        errors: ArrayLike,
        *,
        noise: ArrayLike | None = None,
        trials: ArrayLike | None = None,
    ) -> Decodings:
        """Decodes the syndrome of each error with the study's decoder, which must be built in.

        Args:
            keys: Indices, of shape (instances, n0, d).
            errors: Positions, of shape (instances, weight). The weight need not be the code's t.
            noise: Checks, of shape (instances, syndrome_noise), if the study has noise.
            trials: The indices that fix a decoder's random choices. By default 0, 1, 2 and so on.

        Returns:
            `success`, `iterations`, and the final `syndrome_weight` and `residual_weight`.
        """
        if not self._has_decoder:
            raise InputError("the study has no decoder; add one, as in {'decoder': 'bgf-l1'}")
        return self._batches.decode(keys, errors, noise, trials)
