"""Write the tutorial's three spreadsheets into the current folder. Nobody in them is real."""

import numpy as np
import pandas as pd

STRIDES = 30  # of each person
TYPICAL = {  # a control's value, and the shares by which the disease and a person change it
    "stride (s)": (1.08, 0.05, 0.05),
    "swing (s)": (0.40, -0.06, 0.05),
    "step length (m)": (0.68, -0.10, 0.08),
}


def clinic(letter: str, people: int, seed: int) -> pd.DataFrame:
    random = np.random.default_rng(seed)
    walks = []
    for number in range(1, people + 1):
        ill = number % 2 == 0
        walk = {
            "subject": f"simulated_{letter}{number:02}",
            "label": "pd" if ill else "control",
            "age": round(random.normal(67 if ill else 63, 8)),
        }
        unsteadiness = (0.04 if ill else 0.03) * random.lognormal(0, 0.3)
        for name, (usual, disease, person) in TYPICAL.items():
            own = usual * (1 + disease * ill) * random.lognormal(0, person)
            walk[name] = (own * random.lognormal(0, unsteadiness, STRIDES)).round(3)
        walks.append(pd.DataFrame(walk))
    return pd.concat(walks)


if __name__ == "__main__":
    clinic("A", 80, seed=0).to_csv("simulated_clinic.csv", index=False)
    clinic("B", 60, seed=1).to_csv("simulated_other_clinic.csv", index=False)
    clinic("N", 4, seed=2).drop(columns="label").to_csv("simulated_new_people.csv", index=False)
