description: Drops under typos, rewording, look-alike pools and failing tools, and success against budget.
defaults:
  split: [test, extra]
runs:
  - task: timing
    method: &timing [rule, learned, llm]
    typos: [0, 0.2]
  - task: tool_selection
    method: &selection [bm25, embedding, hybrid, router, gorilla]
    typos: [0, 0.2]
    headline: top1
  - task: planning
    method: &planning [greedy, hierarchical, graph, llm]
    typos: [0, 0.2]

  # The extra split has no rewordings.
  - {task: timing, method: *timing, split: test, wording: [original, reworded]}
  - {task: tool_selection, method: *selection, split: test, wording: [original, reworded], headline: top1}
  - {task: planning, method: *planning, split: test, wording: [original, reworded]}

  # A family has four tools and a plan up to ten steps, so 48 tools hold the families of any plan.
  - {task: tool_selection, method: *selection, candidates: 20, distractors: [random, lookalike], headline: top1}
  - {task: planning, method: *planning, candidates: 48, distractors: [random, lookalike]}

  # The wild split has no rewordings and no plans.
  - {task: timing, method: *timing, split: wild, typos: [0, 0.2]}
  - {task: tool_selection, method: *selection, split: wild, typos: [0, 0.2], headline: top1}
  - {task: tool_selection, method: *selection, split: wild, candidates: 20, distractors: [random, lookalike], headline: top1}

  - {task: agent, split: test, wording: [original, reworded]}
  - {task: agent, split: test, typos: 0.2}
  - {task: agent, split: test, failure_rate: [reliability, 0.3]}
  - {task: agent, split: test, budget: [2, 4, 8, 16]}
