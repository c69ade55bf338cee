"""Whether the main job finds what is really there."""

import processing


def drivers(folder):
    """modelspecies on 20 example landscapes, each with 3 true drivers among 20 predictors."""
    found = extra = 0
    for seed in range(100, 120):
        example = processing.run("redstart:exampledata", {"SEED": seed, "FOLDER": str(folder)})
        settings = {"OCCURRENCES": example["OCCURRENCES"], "PREDICTORS": example["LAYERS"]}
        # The learner and the resamples play no part in the selection.
        settings.update(LEARNER="maxent", RESAMPLES=0)
        selected = set(processing.run("redstart:modelspecies", settings)["SELECTED"].split(";"))
        found += len(selected & set(example["DRIVERS"].split(";")))
        extra += len(selected - set(example["DRIVERS"].split(";")))
    print(f"Found {found} of 60 drivers, and kept {extra} other predictors.")
