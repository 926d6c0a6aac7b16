"""One episode of random play, through the PettingZoo API."""

from netgames_env import netgames_v0

env = netgames_v0.parallel_env(game="prisoners_dilemma", network="karate_club")
observations, infos = env.reset(seed=0)
for number, agent in enumerate(env.agents):
    env.action_space(agent).seed(number)

payoffs = []
while env.agents:
    actions = {agent: env.action_space(agent).sample() for agent in env.agents}
    observations, rewards, terminations, truncations, infos = env.step(actions)
    payoffs.append(env.stats.payoff)

print(f"Random play earns {sum(payoffs) / len(payoffs):.2f} per game.")
