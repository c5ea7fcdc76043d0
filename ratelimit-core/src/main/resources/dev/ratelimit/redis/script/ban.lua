-- The twin of BanState.java. Its step waits out a ban, and starts one if its charge has found a limit used up.
-- A cost is the moment until which the budget is to be paused, which is kept as a ban.
-- The value also has a count of attempts in flight and when they lapse, which format 1 kept here before there were
-- holds. While an instance still writes them they count as held tokens, which is what the step gives as remaining.
algorithms['ban'] = function(ban, mayStart)
  return function(value, _, pauseUntil)
    local STORED, BYTES = '<I7I7I7I7', 28
    local bannedUntil, sparedUntil, attempts, attemptsUntil = 0, 0, 0, 0
    if value and #value == BYTES then
      bannedUntil, sparedUntil, attempts, attemptsUntil = unpackFrom(STORED, value)
    end
    if max(bannedUntil, sparedUntil, attemptsUntil) > horizon then
      bannedUntil, sparedUntil, attemptsUntil = 0, 0, 0
    end
    attempts = now < attemptsUntil and attempts or 0

    if pauseUntil > max(now, bannedUntil) then
      sparedUntil = max(sparedUntil, pauseUntil)
      return 0, 0, 0, 0, pack(STORED, pauseUntil, sparedUntil, attempts, attemptsUntil), sparedUntil - now
    elseif usedUpFor > 0 and mayStart == 1 and now >= sparedUntil and attempts == 0 then
      local spared = max(ban, usedUpFor)
      return ban, 0, 0, 0, pack(STORED, now + ban, now + spared, 0, 0), spared
    end
    return max(0, bannedUntil - now), 0, attempts, 0
  end
end
