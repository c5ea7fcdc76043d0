-- The twin of SlidingWindow.java.
if algorithms['sliding-window'] then
  local STORED, BYTES = '<I7I7I7I7', 28 -- starts, ends, current, previous
  local sliding = {}

  local function resetMicros(state)
    return state.current > 0 and state.nextEnds - now or state.previous > 0 and state.ends - now or 0
  end

  function sliding.open(value, rule)
    local starts, ends, current, previous = 0, 0, 0, 0
    if value and #value == BYTES then
      starts, ends, current, previous = unpackFrom(STORED, value)
    end
    if ends > horizon or starts >= ends then
      ends = 0
    end
    if ends <= now then
      local ended = ends
      starts, ends = window(rule, now)
      previous, current = starts <= ended and current or 0, 0
    end
    local _, nextEnds = window(rule, ends)
    return {
      starts = starts, ends = ends, nextEnds = nextEnds, current = current, previous = previous,
    }
  end

  function sliding.wait(state, rule, cost)
    local current, previous = min(state.current, rule.tokens), min(state.previous, rule.tokens)
    local room = rule.tokens - current - cost
    if room >= previous then
      return 0
    elseif room >= 0 then
      return max(0, state.ends - divide(room, state.ends - state.starts, 0, previous) - now)
    end
    return state.nextEnds - divide(rule.tokens - cost, state.nextEnds - state.ends, 0, current) - now
  end

  function sliding.charge(state, rule, tokens)
    state.current = min(state.current + tokens, rule.maxUsed)
    return state.ends
  end

  function sliding.refund(state, _, tokens, mark)
    if mark == state.ends then
      state.current = max(0, state.current - tokens)
    elseif mark == state.starts then
      state.previous = max(0, state.previous - tokens)
    end
  end

  function sliding.read(state, rule)
    local length = state.ends - state.starts
    local weighted = divide(min(state.previous, rule.tokens), min(state.ends - now, length), length - 1, length)
    return max(0, rule.tokens - state.current - weighted), resetMicros(state)
  end

  function sliding.save(state, _, key)
    local value = pack(STORED, state.starts, state.ends, state.current, state.previous)
    call('SET', key, value, 'PX', lifetime(resetMicros(state)))
  end

  algorithms['sliding-window'] = sliding
end
