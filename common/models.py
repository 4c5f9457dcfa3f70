"""The base model of rows that are never updated."""

from typing import Any, NoReturn

from django.db import models


class ImmutableError(TypeError):
    pass


class ImmutableQuerySet(models.QuerySet):
    def update(self, **changes: Any) -> NoReturn:
        raise ImmutableError(f"{self.model.__name__} rows never change.")


class Immutable(models.Model):
    objects = ImmutableQuerySet.as_manager()

    class Meta:
        abstract = True

    def save(self, *args: Any, **options: Any) -> None:
        if not self._state.adding:
            raise ImmutableError(f"{type(self).__name__} rows never change.")
        super().save(*args, **options)
