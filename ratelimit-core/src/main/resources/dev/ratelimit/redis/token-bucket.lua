-- The twin of TokenBucket.java, which explains the state.
builders['token-bucket'] = function()
  -- time, mark, fraction, used, tokens, capacity. The short form fits one of Redis's smallest allocations;
  -- the long form takes large numbers, and adds setAside and setAsideUntil.
  local SHORT, SHORT_BYTES, SHORT_MAX = '<I7I4I6I3I3I3', 26, 2 ^ 24
  local LONG, LONG_BYTES = '<I7I4I6I7I7I7I7I7', 52
  local bucket = {}

  local function refillMicros(state, period, tokens)
    return (divide(tokens, period, state.tokens - 1 - state.fraction, state.tokens))
  end

  function bucket.untilRefilled(state, rule, tokens)
    return tokens <= 0 and 0 or state.time - now + refillMicros(state, rule.period, tokens)
  end

  function bucket.open(value, rule)
    local time, mark, fraction, used, tokens, capacity, setAside, setAsideUntil
    if value and #value == SHORT_BYTES then
      time, mark, fraction, used, tokens, capacity = unpackFrom(SHORT, value)
    elseif value and #value == LONG_BYTES then
      time, mark, fraction, used, tokens, capacity, setAside, setAsideUntil = unpackFrom(LONG, value)
    end
    if not time or time > horizon or tokens == 0 then
      time, mark, fraction, used, tokens, capacity, setAside = now, 0, 0, 0, rule.tokens, rule.capacity, nil
    elseif time < now then
      -- The first test is rough; it keeps the exact quotient small.
      local refilled = used
      if (now - time) * tokens < (used + 1) * rule.period then
        refilled, fraction = divide(now - time, tokens, fraction, rule.period)
      end
      time, used = now, used - refilled
      if used <= 0 then
        used, fraction = 0, 0
      end
    end
    local state = {
      rule = false, changed = false,
      time = time, mark = mark, fraction = fraction, used = used, tokens = tokens, capacity = capacity,
    }
    if setAside and time < setAsideUntil then
      state.setAside, state.setAsideUntil = setAside, setAsideUntil
    end
    return state
  end

  function bucket.adopt(state, rule)
    if state.tokens == rule.tokens and state.capacity == rule.capacity then
      return false
    end
    local fullAtOldRate = state.time + refillMicros(state, rule.period, state.used)
    local total = state.used + (state.setAside or 0)
    state.tokens, state.capacity, state.used = rule.tokens, rule.capacity, min(total, rule.capacity)
    if total > state.used then
      state.setAside, state.setAsideUntil = total - state.used, max(state.setAsideUntil or 0, fullAtOldRate)
    else
      state.setAside, state.setAsideUntil = nil, nil
    end
    return total > 0
  end

  local untilRefilled = bucket.untilRefilled

  function bucket.wait(state, rule, cost)
    local lacking = state.used + cost - rule.capacity
    return lacking <= 0 and 0 or untilRefilled(state, rule, lacking)
  end

  function bucket.charge(state, rule, tokens)
    if state.used == 0 then
      state.mark = state.time % 2 ^ 32
    end
    local used = state.used + tokens
    state.used = used < rule.maxUsed and used or rule.maxUsed
    return state.mark
  end

  function bucket.refund(state, _, tokens, mark)
    if mark == state.mark then
      state.used = max(0, state.used - tokens)
      state.fraction = state.used == 0 and 0 or state.fraction
    end
  end

  function bucket.read(state, rule)
    local used = state.used
    return used < rule.capacity and rule.capacity - used or 0, untilRefilled(state, rule, used)
  end

  function bucket.save(state, rule, key)
    local life, value = untilRefilled(state, rule, state.used)
    if not state.setAside and state.used < SHORT_MAX and state.tokens < SHORT_MAX and state.capacity < SHORT_MAX then
      value = pack(SHORT, state.time, state.mark, state.fraction, state.used, state.tokens, state.capacity)
    else
      local setAsideUntil = state.setAsideUntil or 0
      life = max(life, setAsideUntil - now)
      value = pack(LONG, state.time, state.mark, state.fraction, state.used, state.tokens, state.capacity,
        state.setAside or 0, setAsideUntil)
    end
    call('SET', key, value, 'PX', lifetime(life))
  end

  return bucket
end
