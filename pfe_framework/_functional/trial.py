"""One setup that is driven alike in every family, for benchmarks and conformance checks."""

import contextlib
import copy
import inspect
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from .._core.groups.batch import MANY_USES
from .._core.randomness import SeededRng, SystemRng
from .._core.stored import Stored
from .batches import Ciphertext, Key
from .setups import Member

if TYPE_CHECKING:
    from .scheme import FunctionalScheme


class Trial:
    """A new setup, in which `key(y)` opens `encrypt(x)` to x·y.

    By default it drives a family of inner products. Other families override what differs.
    """

    def __init__(
        self, scheme: "FunctionalScheme", n: int, rng: SeededRng | SystemRng | None = None
    ) -> None:
        self.scheme, self.n = scheme, n
        self.master = scheme.setup(self.parameters(), rng=rng)
        self.sizes = self.master.setup.construction.sizes
        self.encrypters = self.new_encrypters()

    def parameters(self) -> object:
        """Returns the argument of `setup`."""
        return self.n

    def new_encrypters(self) -> tuple[Member, ...]:
        """Returns all the objects that it takes to encrypt a row."""
        return (self.scheme.family.encrypter(self.master),)

    @property
    def objects(self) -> tuple[Member, ...]:
        """The master key, and what else encrypts."""
        return self.master, *(key for key in self.encrypters if key is not self.master)

    @property
    def public(self) -> tuple[Member, ...]:
        """The members of `objects` that anyone may hold."""
        return tuple(key for key in self.objects if not key.secret)

    def prepared(self) -> Self | None:
        """Returns the same trial with its public keys prepared, or None if it has none."""
        if not self.public:
            return None
        twin = copy.copy(self)
        twin.encrypters = tuple(key._prepared(MANY_USES) for key in self.encrypters)
        return twin

    def function(self, y: Any) -> Any:
        """Returns the argument of `keygen` that stands for x·y, for a vector y or a batch."""
        return y

    def key(self, y: Any, **options: Any) -> Key:
        """Makes the key, or the batch of keys, that reveals x·y."""
        return self.scheme.keygen(self.master, self.function(y), **options)

    def encrypt(self, x: Any, *others: Any, **options: Any) -> Ciphertext:
        """Makes one ciphertext, or one batch. Any further vectors default to all ones."""
        if missing := self.scheme.family.degree - 1 - len(others):
            others += (np.ones(np.shape(np.array(x, dtype=object)), np.int64),) * missing
        return self.scheme.encrypt(self.encrypters[0], x, *others, **options)

    @contextlib.contextmanager
    def listening(self) -> Iterator[list[Stored]]:
        """Gives a list, which collects all that the parties send while the block runs.

        That is each object that a call to the scheme returns, such as one party's ciphertext before
        it is joined, or a share of a key. The secrets that parties keep are left out.
        """
        sent: list[Stored] = []
        calls_open = 0

        def is_kept(obj: Stored) -> bool:
            encrypts = isinstance(obj, tuple(self.scheme.family.encrypts_with))
            return obj.secret and (encrypts or obj.irreplaceable)

        def overheard(method: Callable[..., object]) -> Callable[..., object]:
            def call(*arguments: object, **options: object) -> object:
                nonlocal calls_open
                calls_open += 1
                try:
                    result = method(*arguments, **options)
                finally:
                    calls_open -= 1
                if not calls_open:  # what one method makes for another stays with that party
                    made = result if isinstance(result, list | tuple) else [result]
                    sent.extend(o for o in made if isinstance(o, Stored) and not is_kept(o))
                return result

            return call

        methods = inspect.getmembers(type(self.scheme), inspect.isfunction)
        names = [name for name, _ in methods if not name.startswith("_") and name != "own"]
        for name in names:
            setattr(self.scheme, name, overheard(getattr(self.scheme, name)))
        try:
            yield sent
        finally:
            for name in names:
                delattr(self.scheme, name)

    @property
    def function_shape(self) -> tuple[int, ...]:
        """The shape of the most general argument of `keygen`, for one key."""
        return (self.n,)

    def evaluate(self, function: NDArray[Any], x: NDArray[Any], *others: NDArray[Any]) -> Any:
        """Computes in the clear what one such function gives for these rows."""
        return x @ function
