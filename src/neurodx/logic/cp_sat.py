"""One run of CP-SAT: within the time limit, open to Ctrl-C, and with no unproven answer."""

from concurrent.futures import ThreadPoolExecutor, wait

from ortools.sat.python import cp_model

from neurodx.logic.errors import Clock, MergeError


def new_solver(clock: Clock, linear: bool) -> cp_model.CpSolver:
    solver = cp_model.CpSolver()
    solver.parameters.max_time_in_seconds = clock.seconds_left()
    solver.parameters.num_workers = 1
    solver.parameters.linearization_level = 2 if linear else 0  # At 2, clauses join the bound.
    solver.parameters.catch_sigint_signal = False  # It would never give Python's handler back.
    return solver


def solve(
    solver: cp_model.CpSolver,
    model: cp_model.CpModel,
    callback: cp_model.CpSolverSolutionCallback | None = None,
) -> cp_model.CpSolverStatus:
    """Solve on another thread, so that this one hears Ctrl-C."""
    with ThreadPoolExecutor(1) as thread:
        solving = thread.submit(solver.solve, model, callback)
        try:
            while not solving.done():
                wait([solving], timeout=0.1)  # Windows cannot interrupt an endless wait.
        finally:
            while not solving.done():  # A stop is lost if it comes before the search starts.
                solver.stop_search()
                wait([solving], timeout=0.1)
    return solving.result()


def proven_feasible(
    status: cp_model.CpSolverStatus, solver: cp_model.CpSolver, clock: Clock
) -> bool:
    """True if the search ran to its end with a solution, and false if it proved there is none."""
    if status == cp_model.MODEL_INVALID:
        raise MergeError(f"The solver refused the problem: {solver.solution_info()}")
    if status not in (cp_model.OPTIMAL, cp_model.INFEASIBLE):
        raise clock.error()
    return status == cp_model.OPTIMAL
