"""Who follows stubborn cooperators on the hubs? Imitators among the characters of Les Misérables, by degree."""

from netgames_agents import plot_study, run_study

dilemma = {"name": "prisoners_dilemma", "reward": 1, "sucker": 0, "temptation": 1.5, "punishment": 0}
stubborn = {"learner": "constant", "action": "cooperate", "hubs": [0, 1, 5]}
study = {
    "name": "Stubborn hubs",
    "steps": 1_000,
    "runs": 100,
    "per_agent": True,
    "env": {"game": dilemma, "network": "les_miserables"},
    "learners": {"mix": [stubborn, {"learner": "fermi"}]},
}
runs = run_study(study, "results/hubs")
print(runs.groupby("hubs").share_0.mean().rename("cooperators").round(2))
figure = plot_study("results/hubs", y="share:cooperate", x="degree", file="results/hubs.pdf")
print("Wrote results/hubs.pdf")
