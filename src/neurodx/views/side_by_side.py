"""Several views of the same segments, for a model that learns from each by itself."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator

from neurodx.data.cohort import Block, Cohort
from neurodx.errors import UserError
from neurodx.views.segments import Adaptive, View


@dataclass
class SideBySide(BaseEstimator):
    """The views' columns, one after the other. The cohort's `blocks` say whose they are."""

    views: Sequence[View]

    def fitted(self, training: Cohort) -> Self:
        views = [
            each.fitted(training) if isinstance(each, Adaptive) else each for each in self.views
        ]
        return replace(self, views=views)

    def __call__(self, cohort: Cohort) -> Cohort:
        return self.joined([view(cohort) for view in self.views])

    @staticmethod
    def joined(transformed: Sequence[Cohort]) -> Cohort:
        if any(
            each.values.ndim > 2 or (each.counts != transformed[0].counts).any()
            for each in transformed
        ):
            raise UserError("model.view.views: each must give one row for the same segments.")
        blocks = [each.blocks or (Block(len(each.features)),) for each in transformed]
        return replace(
            transformed[0],
            values=np.hstack([each.values for each in transformed]),
            features=sum((each.features for each in transformed), ()),
            units=sum((each.units for each in transformed), ()),
            channels={name: made for each in transformed for name, made in each.channels.items()},
            blocks=sum(blocks, ()),
        )
