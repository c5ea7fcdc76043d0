-- The twin of Standing.java: a caller's ban and attempts in flight on one policy. Its rule's period is the ban.
-- Its step waits out the ban, starts an attempt for a cost of 1, ends one for -1, and reads the attempts before that.
-- In place of a mark it takes how long its claim's rules are used up for, which starts a ban unless it is zero.
algorithms['standing'] = function(_, ban)
  return function(value, _, cost, patience, usedUpFor)
    local STORED, BYTES, ATTEMPT_MICROS = '<I7I7I7I7', 28, 60e6
    local bannedUntil, sparedUntil, attempts, attemptsUntil = 0, 0, 0, 0
    if value and #value == BYTES then
      bannedUntil, sparedUntil, attempts, attemptsUntil = unpackFrom(STORED, value)
    end
    if max(bannedUntil, sparedUntil, attemptsUntil) > horizon then
      bannedUntil, sparedUntil, attemptsUntil = 0, 0, 0
    end
    local inFlight = now < attemptsUntil and attempts or 0

    local banning = usedUpFor > 0 and now >= sparedUntil and inFlight == 0
    if banning then
      bannedUntil, sparedUntil = now + ban, now + max(ban, usedUpFor)
    end
    local wait = ban > 0 and max(0, bannedUntil - now) or 0
    if cost > 0 and wait <= patience then
      attempts, attemptsUntil = inFlight + 1, now + ATTEMPT_MICROS
    elseif cost < 0 or banning then
      attempts = max(0, inFlight - 1)
    else
      return wait, 0, inFlight, 0
    end
    local life = max(sparedUntil, attempts > 0 and attemptsUntil or 0) - now
    return wait, 0, inFlight, 0, pack(STORED, bannedUntil, sparedUntil, attempts, attemptsUntil), life
  end
end
