-- The twin of SlidingWindow.java.
algorithms['sliding-window'] = function(tokens, period, _, _, maxUsed, edges)
  return function(value, _, cost, mayWait, chargedToken)
    local STORED, BYTES = '<I7I7I7I7', 28
    local starts, ends, current, previous = 0, 0, 0, 0
    if value and #value == BYTES then
      starts, ends, current, previous = unpackFrom(STORED, value)
    end
    if ends > horizon or starts >= ends then
      ends = 0
    end
    if ends <= now then
      local ended = ends
      starts, ends = window(period, edges, now)
      previous, current = starts <= ended and current or 0, 0
    end
    local _, nextEnds = window(period, edges, ends)
    local length = ends - starts

    local wait, refundToken = 0, 0
    if cost > 0 and (chargedToken == 0 or chargedToken >= ends) then
      local counted, weighing = min(current, tokens), min(previous, tokens)
      local room = tokens - counted - cost
      -- Only a debt can exceed the limit, and that is charged whatever its wait.
      if room < 0 and cost <= tokens then
        wait = nextEnds - divide(tokens - cost, nextEnds - ends, 0, counted) - now
      elseif room >= 0 and room < weighing then
        wait = max(0, ends - divide(room, length, 0, weighing) - now)
      end
      if wait <= mayWait then
        current, refundToken = min(current + cost, maxUsed), ends
      end
    elseif cost < 0 and chargedToken == ends then
      current = max(0, current + cost)
    elseif cost ~= 0 and chargedToken == starts then
      previous = max(0, min(previous + cost, maxUsed))
    end

    local weighted = previous > 0 and divide(min(previous, tokens), min(ends - now, length), length - 1, length) or 0
    local reset = current > 0 and nextEnds - now or previous > 0 and ends - now or 0
    value = cost ~= 0 and wait <= mayWait and pack(STORED, starts, ends, current, previous)
    return wait, refundToken, tokens - current - weighted, reset, value, reset
  end
end
