-- The twin of TokenBucket.java, which explains the state. The leaky bucket builds on it, and gives it a queue.
algorithms['token-bucket'] = function(tokens, period, capacity, _, maxUsed, _, queue)
  return function(value, _, cost, mayWait, chargedToken)
    -- time, refundToken, fraction, used, tokens, capacity. The short form fits one of Redis's smallest allocations;
    -- the long form takes large numbers, and adds setAside and setAsideUntil.
    local SHORT, SHORT_BYTES, LONG, LONG_BYTES = '<I7I4I6I3I3I3', 26, '<I7I4I6I7I7I7I7I7', 52
    local form = value and (#value == SHORT_BYTES and SHORT or #value == LONG_BYTES and LONG)
    local time, refundToken, fraction, used, oldTokens, oldCapacity, setAside, setAsideUntil
    if form then
      time, refundToken, fraction, used, oldTokens, oldCapacity, setAside, setAsideUntil = unpackFrom(form, value)
    end

    local changed = false
    if not form or time > horizon or oldTokens == 0 then
      time, refundToken, fraction, used, setAside = now, 0, 0, 0, 0
    else
      if time < now then
        -- The first test is rough; it keeps the exact quotient small.
        local refilled = used
        if (now - time) * oldTokens < (used + 1) * period then
          refilled, fraction = divide(now - time, oldTokens, fraction, period)
        end
        time, used = now, used - refilled
        if used <= 0 then
          used, fraction = 0, 0
        end
      end
      if form == SHORT or time >= setAsideUntil then
        setAside, setAsideUntil = 0, 0
      end
      changed = (oldTokens ~= tokens or oldCapacity ~= capacity) and used + setAside > 0
      if changed then
        setAsideUntil = max(setAsideUntil, time + divide(used, period, oldTokens - 1 - fraction, oldTokens))
        used, setAside = min(used + setAside, capacity), max(0, used + setAside - capacity)
      end
    end

    local wait, newToken = 0, 0
    if cost > 0 then
      local lacking = queue and used or used + cost - capacity
      if lacking > 0 then
        wait = time - now + divide(lacking, period, tokens - 1 - fraction, tokens)
      end
      if wait <= mayWait then
        refundToken = used == 0 and time % 2 ^ 32 or refundToken
        refundToken = queue and queue.nextToken(refundToken) or refundToken
        used, newToken, changed = used + cost < maxUsed and used + cost or maxUsed, refundToken, true
      end
    elseif cost < 0 then
      -- A refund of what was admitted in an outage has no token from here, and is for any filling.
      if chargedToken == refundToken or chargedToken == 2 ^ 32 then
        used = max(0, used + cost)
        fraction = used == 0 and 0 or fraction
      end
      changed = true
    end

    local remaining = (queue and queue.places(fraction) or capacity) - used
    local reset = used > 0 and time - now + divide(used, period, tokens - 1 - fraction, tokens) or 0
    if not changed then
      return wait, newToken, remaining, reset
    elseif setAside == 0 and used < 2 ^ 24 and tokens < 2 ^ 24 and capacity < 2 ^ 24 then
      return wait, newToken, remaining, reset, pack(SHORT, time, refundToken, fraction, used, tokens, capacity), reset
    end
    setAsideUntil = setAside > 0 and setAsideUntil or 0
    value = pack(LONG, time, refundToken, fraction, used, tokens, capacity, setAside, setAsideUntil)
    return wait, newToken, remaining, reset, value, max(reset, setAsideUntil - now)
  end
end
