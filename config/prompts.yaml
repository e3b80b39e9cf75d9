# From a table of prompts to a saved policy, with no key: scripted models on loopback.
#   routeaudit run prompts --live
# The dollars are pretend. `skill` is a request field that only the scripted server reads.
registry:
  providers:
    scripted: {scripted: true}
  models:
    tiny: {provider: scripted, price: {input: 0.05, output: 0.2}, max_tokens: 1000, request: {skill: 0.3}}
    small: {provider: scripted, price: {input: 0.1, output: 0.4}, max_tokens: 1000, request: {skill: 0.4}}
    medium: {provider: scripted, price: {input: 0.5, output: 2}, max_tokens: 1000, request: {skill: 0.55}}
    large: {provider: scripted, price: {input: 3, output: 15}, max_tokens: 1000, request: {skill: 0.8}}
collect:
  prompts: example
  max_cost: 5
