description: The README's figures on everyday requests and on real tools.
runs:
  - task: timing
    split: wild
    method: [learned, rule, majority, random]
  - task: tool_selection
    split: wild
    method: [router, hybrid, bm25, random]
  - task: tool_selection
    source: livemcpbench
    method: [router, hybrid, bm25, random]
  - task: tool_selection
    split: [test, extra]
    method: [router, hybrid, embedding]
  - task: tool_selection
    split: [test, extra]
    method: router
    options: {examples: false}
