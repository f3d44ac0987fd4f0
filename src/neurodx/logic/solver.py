"""Large problems: OR-Tools' CP-SAT."""

import numpy as np
from ortools.sat.python import cp_model

from neurodx.logic.errors import Clock, MergeError, Unsatisfiable
from neurodx.logic.problem import Problem

SUM_BITS = 48  # CP-SAT takes 64-bit integers, and holds its bounds against each other as doubles


class Search:
    def __init__(self, problem: Problem, clock: Clock) -> None:
        self.model, self.width = cp_model.CpModel(), len(problem.variables)
        literals: dict[int, cp_model.LiteralT] = {}
        for number in range(1, self.width + 1):
            variable = self.model.new_bool_var("")
            literals[number], literals[-number] = variable, ~variable
        for clause in problem.hard:
            self.model.add_bool_or([literals[literal] for literal in clause])
        broken = []
        for clause in problem.soft:
            clock.seconds_left()
            # Tied both ways, so that a model is one solution and not several.
            flag = self.model.new_bool_var("")
            self.model.add_bool_or([flag, *(literals[literal] for literal in clause)])
            self.model.add_bool_and([literals[-lit] for lit in clause]).only_enforce_if(flag)
            broken.append(flag)
        self.cost = self._minimise(broken, list(problem.soft.values()), clock)

    def _minimise(self, broken: list[cp_model.IntVar], weights: list[int], clock: Clock) -> int:
        """Find the least cost, and leave the model admitting only solutions of that cost.

        Weights too long for the solver are taken a digit at a time, the highest first. The digits
        still to come add less than 1 for each clause, so the true optimum lies within that slack.
        """
        bits = SUM_BITS - len(weights).bit_length()
        cost, slack = 0, self.model.new_constant(0)
        for shift in reversed(range(0, max(weights).bit_length(), bits)):
            digits = [(weight >> shift) % 2**bits for weight in weights]
            objective = slack * 2**bits + cp_model.LinearExpr.weighted_sum(broken, digits)
            self.model.minimize(objective)
            solver = _solver(clock, linear=True)
            if (status := solver.solve(self.model)) == cp_model.INFEASIBLE:
                raise Unsatisfiable
            _require_proof(status, solver, clock)
            least = solver.value(objective)
            cost = (cost << bits) + least
            slack = self.model.new_int_var(0, len(weights) if shift else 0, "")
            self.model.add(objective == least + slack)
        self.model.clear_objective()
        self.outcome = [flag if solver.value(flag) else ~flag for flag in broken]
        return cost

    def first(self, count: int, clock: Clock) -> np.ndarray:
        """Up to `count` best models, model × variable.

        Those that break the same clauses as the one found come first. They need no arithmetic,
        so they list much faster, and often there are enough of them.
        """
        alike, others = self.model.clone(), self.model.clone()
        alike.add_bool_and(self.outcome)
        others.add_bool_or([~literal for literal in self.outcome])
        collector = _Collector(self.width, count)
        for model in (alike, others):
            solver = _solver(clock, linear=model is others)
            solver.parameters.enumerate_all_solutions = True
            status = solver.solve(model, collector)
            if len(collector.models) == count:
                break
            _require_proof(status, solver, clock)
        return np.array(collector.models, dtype=bool)


class _Collector(cp_model.CpSolverSolutionCallback):
    def __init__(self, width: int, count: int) -> None:
        super().__init__()
        self.width, self.count = width, count
        self.models: list[np.ndarray] = []

    def on_solution_callback(self) -> None:
        self.models.append(np.fromiter(map(self.SolutionBooleanValue, range(self.width)), bool))
        if len(self.models) == self.count:
            self.stop_search()


def _solver(clock: Clock, linear: bool) -> cp_model.CpSolver:
    solver = cp_model.CpSolver()
    solver.parameters.max_time_in_seconds = clock.seconds_left()
    solver.parameters.num_workers = 1
    solver.parameters.linearization_level = (
        2 if linear else 0
    )  # at 2, clauses join the linear bound
    return solver


def _require_proof(
    status: cp_model.CpSolverStatus, solver: cp_model.CpSolver, clock: Clock
) -> None:
    if status == cp_model.MODEL_INVALID:
        raise MergeError(f"The solver refused the problem: {solver.solution_info()}")
    if status not in (cp_model.OPTIMAL, cp_model.INFEASIBLE):
        # CP-SAT catches Ctrl-C itself, and then stops early just as it does at its limit.
        interrupted = solver.wall_time < solver.parameters.max_time_in_seconds / 2
        raise KeyboardInterrupt if interrupted else clock.error()
