format: 1
source: api.json
world: world.yaml
phrases: phrases.yaml
n: 12
test_share: 0.5
