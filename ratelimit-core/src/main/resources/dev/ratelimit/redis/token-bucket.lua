-- The twin of TokenBucket.java, which explains the state. The leaky bucket builds on it.
if algorithms['token-bucket'] or algorithms['leaky-bucket'] then
  -- time, mark, fraction, used, tokens, capacity. The short form fits one of Redis's smallest allocations;
  -- the long form takes large numbers, and adds setAside and setAsideUntil.
  local SHORT_BYTES, LONG_BYTES = 26, 52
  local SHORT, LONG = '<I7I4I6I3I3I3', '<I7I4I6I7I7I7I7I7'

  local function untilRefilled(state, rule, tokens)
    if tokens <= 0 then
      return 0
    end
    return state.time - now + divide(tokens, rule.period, rule.tokens - 1 - state.fraction, rule.tokens)
  end

  local function encode(state, rule)
    if state.setAside or state.used >= 2 ^ 24 or rule.tokens >= 2 ^ 24 or rule.capacity >= 2 ^ 24 then
      return pack(LONG, state.time, state.mark, state.fraction, state.used, rule.tokens, rule.capacity,
        state.setAside or 0, state.setAsideUntil or 0)
    end
    return pack(SHORT, state.time, state.mark, state.fraction, state.used, rule.tokens, rule.capacity)
  end

  local function open(value, rule)
    local form = value and (#value == SHORT_BYTES and SHORT or #value == LONG_BYTES and LONG)
    if not form then
      return { time = now, mark = 0, fraction = 0, used = 0 }
    end
    local time, mark, fraction, used, tokens, capacity, setAside, setAsideUntil = unpackFrom(form, value)
    if time > horizon or tokens == 0 then
      return { time = now, mark = 0, fraction = 0, used = 0 }
    end
    if time < now then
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
    if form == SHORT or time >= setAsideUntil then
      setAside, setAsideUntil = 0, 0
    end
    local limitChanged = (tokens ~= rule.tokens or capacity ~= rule.capacity) and used + setAside > 0
    if limitChanged then
      setAsideUntil = max(setAsideUntil, time + divide(used, rule.period, tokens - 1 - fraction, tokens))
      used, setAside = min(used + setAside, rule.capacity), max(0, used + setAside - rule.capacity)
    end
    local state = { time = time, mark = mark, fraction = fraction, used = used }
    if setAside > 0 then
      state.setAside, state.setAsideUntil = setAside, setAsideUntil
    end
    return state, limitChanged
  end

  algorithms['token-bucket'] = {
    open = open,
    untilRefilled = untilRefilled,

    reopen = function(state, oldRule, rule)
      return open(encode(state, oldRule), rule)
    end,

    wait = function(state, rule, cost)
      local lacking = state.used + cost - rule.capacity
      return lacking <= 0 and 0 or untilRefilled(state, rule, lacking)
    end,

    charge = function(state, rule, tokens)
      if state.used == 0 then
        state.mark = state.time % 2 ^ 32
      end
      local used = state.used + tokens
      state.used = used < rule.maxUsed and used or rule.maxUsed
      return state.mark
    end,

    refund = function(state, _, tokens, mark)
      if mark == state.mark then
        state.used = max(0, state.used - tokens)
        state.fraction = state.used == 0 and 0 or state.fraction
      end
    end,

    read = function(state, rule)
      local used = state.used
      return used < rule.capacity and rule.capacity - used or 0, untilRefilled(state, rule, used)
    end,

    save = function(state, rule, key)
      local life = untilRefilled(state, rule, state.used)
      if state.setAside then
        life = max(life, state.setAsideUntil - now)
      end
      call('SET', key, encode(state, rule), 'PX', lifetime(life))
    end,
  }
end
