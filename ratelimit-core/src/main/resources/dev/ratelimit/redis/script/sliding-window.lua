-- The twin of SlidingWindow.java.
algorithms['sliding-window'] = function(tokens, period, _, _, maxUsed, edges)
  return function(value, _, cost, patience, chargedMark)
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

    local wait, mark = 0, 0
    if cost > 0 then
      local counted, weighing = min(current, tokens), min(previous, tokens)
      local room = tokens - counted - cost
      -- Only a debt can exceed the limit, and that is charged whatever its wait.
      if room < 0 and cost <= tokens then
        wait = nextEnds - divide(tokens - cost, nextEnds - ends, 0, counted) - now
      elseif room >= 0 and room < weighing then
        wait = max(0, ends - divide(room, length, 0, weighing) - now)
      end
      if wait <= patience then
        current, mark = min(current + cost, maxUsed), ends
      end
    elseif cost < 0 and chargedMark == ends then
      current = max(0, current + cost)
    elseif cost < 0 and chargedMark == starts then
      previous = max(0, previous + cost)
    end

    local weighted = previous > 0 and divide(min(previous, tokens), min(ends - now, length), length - 1, length) or 0
    local reset = current > 0 and nextEnds - now or previous > 0 and ends - now or 0
    value = (cost < 0 or mark > 0) and pack(STORED, starts, ends, current, previous)
    return wait, mark, max(0, tokens - current - weighted), reset, value, reset
  end
end
