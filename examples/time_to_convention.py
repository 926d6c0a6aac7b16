"""Sen and Airiau's (2007) question: how long does a population take to agree on one of several equal actions?"""

from netgames_agents import plot_study, run_study

study = {
    "name": "The time to a convention",
    "steps": 20_000,
    "runs": 20,
    "until_consensus": 0.9,
    "env": {
        "game": {"name": "coordination", "n_actions": [2, 3, 4]},
        "network": "complete",
        "interaction": "matching",
        "n_agents": [25, 50, 100, 200, 400],
    },
    "learners": {"learner": "independent_q", "gamma": 0, "epsilon": 0.05},
}
runs = run_study(study, "results/conventions")
print(runs.pivot_table("time_to_consensus", "n_agents", "game.n_actions").round())
figure = plot_study("results/conventions", y="time_to_consensus", x="n_agents", file="results/conventions.pdf")
print("Wrote results/conventions.pdf")
