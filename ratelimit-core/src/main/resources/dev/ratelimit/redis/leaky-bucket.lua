-- The twin of LeakyBucket.java.
if algorithms['leaky-bucket'] then
  local MARK_STEP = 0x9E3779B1
  local bucket = algorithms['token-bucket']
  local untilRefilled = bucket.untilRefilled

  algorithms['leaky-bucket'] = {
    open = bucket.open,
    reopen = bucket.reopen,
    refund = bucket.refund,
    save = bucket.save,

    wait = function(state, rule)
      return untilRefilled(state, rule, state.used)
    end,

    charge = function(state, rule, tokens)
      state.mark = (bucket.charge(state, rule, tokens) + MARK_STEP) % 2 ^ 32
      return state.mark
    end,

    read = function(state, rule)
      local leaving = divide(rule.maxWait, rule.tokens, state.fraction, rule.period)
      return max(0, leaving + 1 - state.used), untilRefilled(state, rule, state.used)
    end,
  }
end
