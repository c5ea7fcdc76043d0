-- The twin of Standing.java: a caller's ban and attempts in flight on one policy.
if algorithms['standing'] then
  local STORED, BYTES = '<I7I7I7I7', 28 -- bannedUntil, sparedUntil, attempts, attemptsUntil
  local ATTEMPT_MICROS = 60e6
  local standing = {}

  function standing.open(value)
    local state = { bannedUntil = 0, sparedUntil = 0, attempts = 0, attemptsUntil = 0 }
    if value and #value == BYTES then
      local bannedUntil, sparedUntil, attempts, attemptsUntil = unpackFrom(STORED, value)
      if max(bannedUntil, sparedUntil, attemptsUntil) <= horizon then
        state.bannedUntil, state.sparedUntil, state.attemptsUntil = bannedUntil, sparedUntil, attemptsUntil
        state.attempts = now < attemptsUntil and attempts or 0
      end
    end
    return state
  end

  function standing.ban(state, banMicros, waitMicros)
    if now >= state.sparedUntil and state.attempts == 0 then
      state.bannedUntil, state.sparedUntil = now + banMicros, now + max(banMicros, waitMicros)
      return true
    end
  end

  function standing.startAttempt(state)
    state.attempts, state.attemptsUntil = state.attempts + 1, now + ATTEMPT_MICROS
  end

  function standing.endAttempt(state)
    state.attempts = max(0, state.attempts - 1)
  end

  function standing.save(state, _, key)
    local expiry = max(state.sparedUntil, state.attempts > 0 and state.attemptsUntil or 0)
    local value = pack(STORED, state.bannedUntil, state.sparedUntil, state.attempts, state.attemptsUntil)
    call('SET', key, value, 'PX', lifetime(expiry - now))
  end

  algorithms['standing'] = standing
end
