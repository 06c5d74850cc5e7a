description: Every method of the three challenges.
runs:
  - task: [timing, tool_selection, planning]
    method: all
    split: [test, extra]
  - task: [timing, tool_selection]
    method: all
    split: wild
