"""An estimator for each modality, and their answers joined over those that a person has."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
import pandas as pd

from neurodx.data.cohort import Cohort
from neurodx.data.modalities import (
    Links,
    Modality,
    averaged,
    kinds_of,
    links,
    modalities_of,
    recordings_of,
    who_has,
)
from neurodx.errors import UserError
from neurodx.estimators.cache import apart, modality_of, part, profile_of
from neurodx.estimators.evidence import HeldOutEvidence, Said
from neurodx.estimators.target import Chain, Predicted
from neurodx.estimators.training import Training
from neurodx.explanation import Explanation, Opinion
from neurodx.text.wording import joined, listed

MOST_CITED = 3  # modalities, whose reasons are given


class JoinedChain(Chain, Protocol):
    """What stands in a chain's place. It goes on from the members' outputs."""

    @property
    def evidence(self) -> HeldOutEvidence: ...

    def outputs(self, answers: Any) -> np.ndarray:
        """Case × output, from the answers of a member's chain."""

    def joined(self, said: Said, size: int) -> Any:
        """Answers as a plain chain gives them."""

    def differ(self, one: Any, other: Any) -> bool:
        """Whether two explained answers to one case say other things."""


@dataclass(frozen=True)
class Member:
    modality: Modality
    estimator: Any
    # A model of several modalities would learn who has how many recordings of which. So it
    # knows, and answers, only people with just these.
    protocol: dict[str, int] | None = None

    def people(self, cohort: Cohort) -> Cohort | None:
        """Those of a cohort's people who have this modality, as a plain cohort."""
        if self.modality.part not in cohort.parts:
            return None
        inputs = getattr(self.estimator, "inputs_", None)
        own = modality_of(cohort, self.modality, inputs and inputs.features)
        if self.protocol is not None:
            protocols = _protocols(cohort.parts[self.modality.part])
            own = part(own, np.array([protocols[s] == self.protocol for s in own.subjects], bool))
        return own if len(own) else None


class Asked(NamedTuple):
    """What one member makes of a cohort's cases."""

    member: Member
    cases: Cohort  # its own
    links: Links
    predicted: Predicted
    outputs: np.ndarray  # for each of the cohort's cases


@dataclass(frozen=True)
class Members:
    by_name: dict[str, Member]

    @classmethod
    def fit(cls, estimator: Any, training: Training) -> tuple[Self, Said]:
        """And their outputs for the training cases, from models that had not seen these."""
        by_name: dict[str, Member] = {}
        said, people, cases = {}, training.people, training.cohort
        aside = cases.subjects[training.aside]
        for member in _candidates(estimator, people, by_name):
            name, own = member.modality.name, member.people(people)
            if own is None or not member.estimator.can_learn(own.take(~_among(own, aside))):
                continue
            try:
                held_out, outputs = member.estimator.fit_as_member(own, _among(own, aside))
            except UserError as error:
                raise UserError(f"Modality '{name}': {error}") from error
            if len(held_out):
                linked = links(cases, held_out, estimator.target.by_visit)
                by_name[name], said[name] = member, averaged(outputs, linked, len(cases))
        if not by_name:
            raise UserError(
                f"None of {listed(m.name for m in modalities_of(people))} has enough training "
                "subjects of every kind. Add people, or name no modality."
            )
        return cls(by_name), said

    @property
    def names(self) -> list[str]:
        """Of the modalities."""
        return [name for name, each in self.by_name.items() if each.protocol is None]

    @property
    def pooled(self) -> dict[str, list[str]]:
        """The modalities of each member that has several."""
        return {
            name: [n for n in self.names if self.by_name[n].modality.part == each.modality.part]
            for name, each in self.by_name.items()
            if each.protocol is not None
        }

    def under(self, **settings: Any) -> Self:
        members = self.by_name.items()
        return type(self)(
            {n: replace(m, estimator=m.estimator.under(**settings)) for n, m in members}
        )

    def asked(self, chain: JoinedChain, cases: Cohort, by_visit: bool) -> dict[str, Asked]:
        found = {}
        by_visit = by_visit or len(set(cases.subjects)) < len(cases)
        for name, member in self.by_name.items():
            if (own := member.people(cases)) is not None:
                own, fitted = apart(own) if by_visit else own, member.estimator
                predicted = fitted.answered(own)
                linked = links(cases, own, by_visit)
                outputs = averaged(chain.outputs(predicted.answers), linked, len(cases))
                found[name] = Asked(member, own, linked, predicted, outputs)
        return found

    def predicted(self, chain: JoinedChain, cases: Cohort, asked: Mapping[str, Asked]) -> Predicted:
        """From these members alone."""
        said = {name: each.outputs for name, each in asked.items()}
        has = ~np.isnan(chain.evidence.stacked(said, len(cases))[..., 0])
        objections = [""] * len(cases)
        for at in np.flatnonzero(~has.any(axis=1)).tolist():
            objections[at] = self._objection(at, asked)
        shown = replace(
            cases,
            values=has.astype(float),
            counts=np.ones(len(cases), dtype=int),
            features=chain.evidence.names,
            units=("",) * has.shape[1],
            recordings=None,
        )
        return Predicted(shown, objections, chain.joined(said, len(cases)), asked)

    def _objection(self, at: int, asked: Mapping[str, Asked]) -> str:
        refusals = [
            f"{name}: {each.predicted.objections[own] or 'The model gave no answer.'}"
            for name, each in asked.items()
            for own in each.links[1][each.links[0] == at][:1]
        ]
        return " ".join(refusals) or f"This person has none of {listed(self.names, 10)}."


def explained(estimator: Any, cases: Cohort) -> Iterator[tuple[Any, list[str]]]:
    """Each answer with what its parts say, and why to doubt it."""
    chain, members = estimator.chain_, estimator.members_
    predicted = estimator.answered(cases)
    asked: Mapping[str, Asked] = predicted.parts

    def opened(names: Sequence[str]) -> list[Any]:
        some = members.predicted(chain, cases, {name: asked[name] for name in names})
        return chain.explained(estimator, cases, some)

    names = [name for name in asked if name in members.names]
    alone = {name: opened([name]) for name in names}
    own = {name: _own_answers(asked[name], estimator.wording()) for name in names}
    said = {name: each.outputs for name, each in asked.items()}
    strengths = chain.evidence.strengths(chain.evidence.stacked(said, len(cases)))
    doubted, unknown = _rest_on_doubts(chain, predicted, own), _unknown(members, cases)
    for at, answer in enumerate(opened(list(asked))):
        if predicted.objections[at]:
            yield answer, []
            continue
        order = sorted(names, key=lambda name: -strengths[at, chain.evidence.names.index(name)])
        used = [name for name in order if not np.isnan(said[name][at, 0])]
        dissent = [name for name in used if chain.differ(answer, alone[name][at])]
        more = Explanation(tuple(_overview(members.names, used, dissent, unknown[at])))
        backing = [name for name in used if not chain.differ(answer, own[name][at])]
        for name in backing[:MOST_CITED]:
            same_strata = asked[name].member.estimator.record_.subjects.keys()
            plotted = list(same_strata) == list(estimator.record_.subjects)
            more += _reasons(name, own[name][at].explanation, plotted)
        opinions = tuple(
            Opinion(
                name,
                (alone if name in used else own)[name][at].explanation.sentences[0],
                name in dissent,
            )
            for name in names
            if at in own[name]
        )
        doubts = [
            f"in {name}, {own[name][at].confidence.because}"
            for name in used
            if doubted[at] and own[name][at].doubted
        ]
        yield (
            replace(answer, explanation=replace(answer.explanation + more, parts=opinions)),
            doubts,
        )


def _own_answers(asked: Asked, wording: Mapping[str, Any]) -> dict[int, Any]:
    """By the cohort's cases: a member's answer, or the first of several."""
    answers = asked.member.estimator.under(**wording).explain(asked.cases, profile_of(asked.cases))
    return {at: answers[own] for at, own in list(zip(*asked.links, strict=True))[::-1]}


def _rest_on_doubts(
    chain: JoinedChain, predicted: Predicted, own: Mapping[str, dict[int, Any]]
) -> np.ndarray:
    """Whose answer would be another, or none, without the parts that are in doubt."""
    size, sound = len(predicted.objections), {}
    for name, answers in own.items():
        sound[name] = predicted.parts[name].outputs.copy()
        sound[name][[at for at, each in answers.items() if each.doubted]] = np.nan
    nothing = np.isnan(chain.evidence.stacked(sound, size)[..., 0]).all(axis=1)
    return nothing | (chain.distance(predicted.answers, chain.joined(sound, size)) >= 1)


def _unknown(members: Members, cases: Cohort) -> list[list[str]]:
    """For each case, its person's modalities of which there is no model, as if one is misspelt."""
    known = {name.casefold() for name in members.names}
    names = [m.name for m in modalities_of(cases) if m.name.casefold() not in known]
    has = who_has(cases)[names].to_numpy() if names else np.zeros((len(cases), 0))
    return [list(compress(names, row)) for row in has]


def _overview(
    known: list[str], used: list[str], dissent: list[str], unknown: list[str]
) -> Iterator[str]:
    if unknown:
        yield f"Left out, as the model has not learned it: {listed(unknown)}."
    if lacking := [name for name in known if name not in used]:
        yield f"The answer does without {listed(lacking)}, and allows for that."
    if dissent and len(used) > 1:
        some = joined(dissent) if len(dissent) <= MOST_CITED else f"{len(dissent)} of {len(used)}"
        yield f"The parts disagree: {some} alone would give another answer."


def _reasons(name: str, own: Explanation, plotted: bool) -> Explanation:
    """Without its opening, for the answer is the joined one."""
    findings = (replace(each, name=f"{name}: {each.name}", channels=()) for each in own.findings)
    sentences = tuple(f"{name}: {each}" for each in own.sentences[1:])
    return Explanation(sentences, tuple(findings) if plotted else ())


def _candidates(estimator: Any, people: Cohort, fitted: Mapping[str, Member]) -> Iterator[Member]:
    """Then one for all modalities of a source, if they measure the same and most have them all.

    Many small tests tell more as rows of one model than as a model each.
    """
    for modality in modalities_of(people):
        yield Member(modality, estimator.member(modality.name))
    for name, source in people.parts.items() if estimator.pools_modalities else ():
        own = [each.estimator for each in fitted.values() if each.modality.part == name]
        if len(own) == len(kinds_of(source)) > 1 and len({e.inputs_.features for e in own}) == 1:
            protocols = _protocols(source)
            usual = Counter(tuple(protocols[s].items()) for s in people.subjects if s in protocols)
            ((protocol, count),) = usual.most_common(1)
            if len(protocol) == len(own) and count > usual.total() / 2:
                yield Member(Modality(name), estimator.member(name), dict(protocol))


def _protocols(source: Cohort) -> dict[str, dict[str, int]]:
    """For each subject, the number of recordings of each kind."""
    own, found = recordings_of(source), {name: Counter[str]() for name in source.subjects}
    for owner, kind in zip(
        own.owners, () if own.modalities is None else own.modalities, strict=False
    ):
        found[source.subjects[owner]][kind.casefold()] += 1
    return {name: dict(sorted(counts.items())) for name, counts in found.items()}


def _among(cohort: Cohort, subjects: np.ndarray) -> np.ndarray:
    return pd.Index(cohort.subjects).isin(subjects)
