"""Large problems: OR-Tools' CP-SAT."""

from itertools import pairwise

import numpy as np
from ortools.sat.python import cp_model

from neurodx.logic.cp_sat import new_solver, proven_feasible, solve
from neurodx.logic.errors import Clock, InconsistentBase, Unsatisfiable
from neurodx.logic.operators import DistancePenalty, Objective
from neurodx.logic.problem import Base, Clause, Problem, variables_of

SUM_BITS = 48  # CP-SAT takes 64-bit integers, and holds its bounds against each other as doubles
MOST_REPEATS = 20  # of known models in a row, before a search starts over without them
Literals = dict[int, cp_model.LiteralT]


class Search:
    def __init__(self, problem: Problem, objective: Objective, clock: Clock) -> None:
        self.model, self.width = cp_model.CpModel(), len(problem.variables)
        self.literals = _new_model(self.model, list(range(1, self.width + 1)), problem.hard)
        paid, weights = [], []
        for clause, weight in objective.clauses.items():
            clock.seconds_left()
            paid.append(self._broken(clause))
            weights.append(weight)
        for penalty in objective.distances:
            clock.seconds_left()
            paid += self._beyond(penalty)
            weights += penalty.weights
        try:
            self.cost = self._minimise(paid, weights, clock)
        except Unsatisfiable:
            for position, base in enumerate(problem.bases if objective.distances else []):
                if not _consistent(base, clock):
                    raise InconsistentBase.at(position) from None
            raise

    def _broken(self, clause: Clause) -> cp_model.IntVar:
        """A flag that is tied both ways, so that a model is one solution and not several."""
        flag = self.model.new_bool_var("")
        self.model.add_bool_or([flag, *(self.literals[literal] for literal in clause)])
        self.model.add_bool_and([self.literals[-lit] for lit in clause]).only_enforce_if(flag)
        return flag

    def _beyond(self, penalty: DistancePenalty) -> list[cp_model.IntVar]:
        """Flags that count the flips to a model of each base, which the solver chooses too."""
        flags = [self.model.new_bool_var("") for _ in penalty.weights]
        for nearer, farther in pairwise(flags):
            self.model.add_implication(farther, nearer)
        for base in penalty.bases:
            variables = variables_of(base)
            nearest = _new_model(self.model, variables, base)
            flips = [self.model.new_bool_var("") for _ in variables]
            for variable, flip in zip(variables, flips, strict=True):
                # An odd number of the three are true: the flip is whether the two differ.
                self.model.add_bool_xor([self.literals[variable], nearest[variable], ~flip])
            self.model.add(sum(flips) <= sum(flags))
        return flags

    def _minimise(self, paid: list[cp_model.IntVar], weights: list[int], clock: Clock) -> int:
        """Find the least cost, and leave the model admitting only solutions of that cost.

        Weights too long for the solver are taken a digit at a time, the highest first. The digits
        still to come add less than 1 for each flag, so the true optimum lies within that slack.
        """
        bits = SUM_BITS - len(weights).bit_length()
        cost, slack = 0, self.model.new_constant(0)
        for shift in reversed(range(0, max(weights).bit_length(), bits)):
            digits = [(weight >> shift) % 2**bits for weight in weights]
            objective = slack * 2**bits + cp_model.LinearExpr.weighted_sum(paid, digits)
            self.model.minimize(objective)
            solver = new_solver(clock, linear=True)
            if not proven_feasible(solve(solver, self.model), solver, clock):
                raise Unsatisfiable
            least = solver.value(objective)
            cost = (cost << bits) + least
            slack = self.model.new_int_var(0, len(weights) if shift else 0, "")
            self.model.add(objective == least + slack)
        self.model.clear_objective()
        self.outcome = [flag if solver.value(flag) else ~flag for flag in paid]
        return cost

    def first(self, count: int, clock: Clock) -> np.ndarray:
        """Up to `count` best models, model × variable.

        Those that pay the same penalties as the one found come first. They need no arithmetic,
        so they list much faster, and often there are enough of them.
        """
        alike, others = self.model.clone(), self.model.clone()
        alike.add_bool_and(self.outcome)
        others.add_bool_or([~literal for literal in self.outcome])
        collector = _Collector(self.width, count)
        for model in (alike, others):
            while len(collector.models) < count:
                solver = new_solver(clock, linear=model is others)
                solver.parameters.enumerate_all_solutions = True
                known, collector.repeats = len(collector.models), 0
                status = solve(solver, model, collector)
                if not collector.stopped():
                    proven_feasible(status, solver, clock)
                    break
                if len(collector.models) < count:
                    self._exclude(model, list(collector.models)[known:])
        return np.array(list(collector.models), dtype=bool)

    def _exclude(self, model: cp_model.CpModel, found: list[tuple[bool, ...]]) -> None:
        for values in found:
            other = (-number if value else number for number, value in enumerate(values, 1))
            model.add_bool_or([self.literals[literal] for literal in other])


class _Collector(cp_model.CpSolverSolutionCallback):
    """Under a distance a model comes once for each choice of the bases' nearest models."""

    def __init__(self, width: int, count: int) -> None:
        super().__init__()
        self.width, self.count, self.repeats = width, count, 0
        self.models: dict[tuple[bool, ...], None] = {}  # a set that keeps its order

    def stopped(self) -> bool:
        return len(self.models) == self.count or self.repeats == MOST_REPEATS

    def on_solution_callback(self) -> None:
        if self.stopped():
            return
        values = tuple(map(self.SolutionBooleanValue, range(self.width)))
        self.repeats = self.repeats + 1 if values in self.models else 0
        self.models[values] = None
        if self.stopped():
            self.stop_search()


def _new_model(model: cp_model.CpModel, variables: list[int], clauses: Base) -> Literals:
    """New variables that satisfy the clauses."""
    literals: Literals = {}
    for number in variables:
        variable = model.new_bool_var("")
        literals[number], literals[-number] = variable, ~variable
    for clause in clauses:
        model.add_bool_or([literals[literal] for literal in clause])
    return literals


def _consistent(base: Base, clock: Clock) -> bool:
    model, solver = cp_model.CpModel(), new_solver(clock, linear=False)
    _new_model(model, variables_of(base), base)
    return proven_feasible(solve(solver, model), solver, clock)
