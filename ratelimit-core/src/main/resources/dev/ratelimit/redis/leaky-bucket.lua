-- The twin of LeakyBucket.java.
builders['leaky-bucket'] = function()
  local MARK_STEP = 0x9E3779B1
  local bucket = builders['token-bucket']()
  local chargeBucket, untilRefilled = bucket.charge, bucket.untilRefilled

  function bucket.wait(state, rule)
    return untilRefilled(state, rule, state.used)
  end

  function bucket.charge(state, rule, tokens)
    state.mark = (chargeBucket(state, rule, tokens) + MARK_STEP) % 2 ^ 32
    return state.mark
  end

  function bucket.read(state, rule)
    local leaving = divide(rule.maxWait, rule.tokens, state.fraction, rule.period)
    return max(0, leaving + 1 - state.used), untilRefilled(state, rule, state.used)
  end

  return bucket
end
