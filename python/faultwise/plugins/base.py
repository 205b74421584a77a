"""The base class of plugins."""

from typing import Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, PrivateAttr

from faultwise.errors import PluginError


class Plugin(BaseModel):
    """A replaceable part. Its pydantic fields are its options; unknown ones are refused.

    A subclass sets `name` and adds the methods of its kind's protocol. Whatever it learns goes into
    `state`, which model files keep beside the options.
    """

    model_config = ConfigDict(
        extra="forbid", validate_assignment=True, use_attribute_docstrings=True, defer_build=True
    )

    name: ClassVar[str]
    stored_version: ClassVar[int] = 1
    """Raised when the options or state change meaning; `migrate` then updates older ones."""
    _state: dict[str, Any] = PrivateAttr(default_factory=dict)

    @property
    def state(self) -> dict[str, Any]:
        """What the plugin has learnt, by name: arrays, rules, estimators, plugins, plain values."""
        return self._state

    @classmethod
    def migrate(
        cls, version: int, options: dict[str, Any], state: dict[str, Any]
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        """Return today's options and state for those of an earlier `stored_version`."""
        raise PluginError(f"the plugin {cls.name!r} no longer reads its version {version}")

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the options, so that scikit-learn can clone the plugin and search over them."""
        return dict(self)

    def set_params(self, **options: Any) -> Self:
        """Change options in place."""
        for option, value in options.items():
            setattr(self, option, value)
        return self

    def set_output(self, *, transform: str | None = None) -> Self:
        """Let a denoiser stand in a pipeline that gives DataFrames. Windows stay arrays."""
        return self

    def __sklearn_tags__(self) -> Any:
        """Let a denoiser be the last step of a pipeline."""
        from sklearn.utils import Tags, TargetTags

        return Tags(estimator_type=None, target_tags=TargetTags(required=False), requires_fit=False)

    def __sklearn_clone__(self) -> Self:
        return type(self)(**self.get_params())
