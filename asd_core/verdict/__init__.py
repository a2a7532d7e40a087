"""From a recording to its verdict. Use `assess.assess` for one, and `scoring` for many.

window -> `measure` -> `causes`, each with its evidence -> `decide` -> `wording`
"""
