-- The twin of FixedWindow.java.
if algorithms['fixed-window'] then
  local STORED, BYTES = '<I7I7', 14 -- ends, count
  local fixed = {}

  function fixed.open(value, rule)
    local ends, count, _ = 0, 0
    if value and #value == BYTES then
      ends, count = unpackFrom(STORED, value)
    end
    if ends <= now or ends > horizon then
      count, _, ends = 0, window(rule, now)
    end
    return { ends = ends, count = count }
  end

  function fixed.wait(state, rule, cost)
    return state.count + cost <= rule.tokens and 0 or state.ends - now
  end

  function fixed.charge(state, rule, tokens)
    state.count = min(state.count + tokens, rule.maxUsed)
    return state.ends
  end

  function fixed.refund(state, _, tokens, mark)
    if mark == state.ends then
      state.count = max(0, state.count - tokens)
    end
  end

  function fixed.read(state, rule)
    return max(0, rule.tokens - state.count), state.count == 0 and 0 or state.ends - now
  end

  function fixed.save(state, rule, key)
    local _, life = fixed.read(state, rule)
    call('SET', key, pack(STORED, state.ends, state.count), 'PX', lifetime(life))
  end

  algorithms['fixed-window'] = fixed
end
