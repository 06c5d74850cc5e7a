description: The keyword baselines and chance on the four sources with real tools.
runs:
  - task: tool_selection
    source: [livemcpbench, restbench, etom]
    method: [random, overlap, tfidf, bm25]
  - task: planning
    source: [restbench, etom, nestful]
    method: [random, greedy]
  - task: timing
    source: etom
    method: [random, rule]
