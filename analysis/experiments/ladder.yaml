description: Each --model climbs each family of the ladder until it falls, at most to level 8.
runs:
  - task: ladder
    instances: 8
    climb_to: 8
