-- The twin of FixedWindow.java.
algorithms['fixed-window'] = function(tokens, period, _, _, maxUsed, edges)
  return function(value, _, cost, mayWait, chargedToken)
    local STORED, BYTES = '<I7I7', 14
    local ends, count = 0, 0
    if value and #value == BYTES then
      ends, count = unpackFrom(STORED, value)
    end
    if ends <= now or ends > horizon then
      count, _, ends = 0, window(period, edges, now)
    end

    local wait, refundToken = 0, 0
    if cost > 0 and (chargedToken == 0 or chargedToken >= ends) then
      wait = count + cost <= tokens and 0 or ends - now
      if wait <= mayWait then
        count, refundToken = min(count + cost, maxUsed), ends
      end
    elseif cost < 0 and chargedToken == ends then
      count = max(0, count + cost)
    end

    local reset = count == 0 and 0 or ends - now
    value = cost ~= 0 and wait <= mayWait and pack(STORED, ends, count)
    return wait, refundToken, tokens - count, reset, value, reset
  end
end
