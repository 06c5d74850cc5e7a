description: Which skill holds each --model back? The same samples again, with each assist and with all.
defaults:
  assist: [none, timing, tools, plan, all]
runs:
  - task: ladder
    level: [[1, 2, 3, 4]]
    instances: 8
  - task: agent
    split: [test, extra]
    limit: 200
