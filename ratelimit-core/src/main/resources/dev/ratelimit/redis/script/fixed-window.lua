-- The twin of FixedWindow.java.
algorithms['fixed-window'] = function(tokens, period, _, _, maxUsed, edges)
  return function(value, _, cost, patience, chargedMark)
    local STORED, BYTES = '<I7I7', 14
    local ends, count = 0, 0
    if value and #value == BYTES then
      ends, count = unpackFrom(STORED, value)
    end
    if ends <= now or ends > horizon then
      count, _, ends = 0, window(period, edges, now)
    end

    local wait, mark = 0, 0
    if cost > 0 then
      wait = count + cost <= tokens and 0 or ends - now
      if wait <= patience then
        count, mark = min(count + cost, maxUsed), ends
      end
    elseif cost < 0 and chargedMark == ends then
      count = max(0, count + cost)
    end

    local reset = count == 0 and 0 or ends - now
    return wait, mark, max(0, tokens - count), reset, (cost < 0 or mark > 0) and pack(STORED, ends, count), reset
  end
end
