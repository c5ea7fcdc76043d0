-- The twin of SlidingLog.java. The log is one string of 16-byte slots: a header, then entries 1, 2, 3 and so on.
-- It is read a page at a time and appended to in place, so a long log costs little more than a short one.
if algorithms['sliding-log'] then
  local HEADER, ENTRY = '<I4I4d', '<dd' -- first, last, base; time, total
  local SLOT_BYTES, PAGE_SLOTS = 16, 64
  local log = {}

  local function slots(from, to)
    return format('%d', from * SLOT_BYTES), format('%d', (to + 1) * SLOT_BYTES - 1)
  end

  local function pageOf(state, index)
    local start = index - index % PAGE_SLOTS
    local page = state.pages[start]
    if not page then
      page = redis.pcall('GETRANGE', state.key, slots(start, start + PAGE_SLOTS - 1))
      -- A key of another type gives an error table, whose length is 0 like a missing key's.
      state.pages[start] = page
    end
    return page, (index - start) * SLOT_BYTES + 1
  end

  -- Entries up to state.kept are as Redis has them, and later ones are in state.rewritten.
  local function entry(state, index)
    if index > state.kept then
      return unpackFrom(ENTRY, state.rewritten[index])
    end
    return unpackFrom(ENTRY, pageOf(state, index))
  end

  local function rewrite(state, index, time, total)
    state.rewritten[index] = pack(ENTRY, time, total)
    state.kept = min(state.kept, index - 1)
  end

  -- The first entry whose time and total both reach these. Steps double from the front, where it usually is.
  local function firstReaching(state, time, total)
    local low, high, step = state.first, state.last + 1, 1
    while low < high do
      local probe = min(low + step - 1, floor((low + high) / 2))
      local itsTime, itsTotal = entry(state, probe)
      if itsTime >= time and itsTotal >= total then
        high = probe
      else
        low, step = probe + 1, step * 2
      end
    end
    return low
  end

  function log.open(_, rule, key)
    local state = {
      key = key, pages = {}, rewritten = {},
      first = 1, last = 0, kept = 0, base = 0, time = 0, total = 0, -- time and total are the last entry's
    }
    local head = pageOf(state, 0)
    if #head < SLOT_BYTES then
      return state
    end
    local first, last, base = unpackFrom(HEADER, head)
    local tail, offset = pageOf(state, last)
    if first < 1 or first > last or #tail < offset + SLOT_BYTES - 1 then
      return state
    end
    local time, total = unpackFrom(ENTRY, tail, offset)
    if time > now - rule.period and time <= horizon then
      state.first, state.last, state.kept, state.base, state.time, state.total = first, last, last, base, time, total
      state.first = firstReaching(state, now - rule.period + 1, 0)
      if state.first > first then
        _, state.base = entry(state, state.first - 1)
      end
    end
    return state
  end

  function log.wait(state, rule, cost)
    local mustLapse = state.total + cost - rule.tokens
    return mustLapse <= state.base and 0 or entry(state, firstReaching(state, 0, mustLapse)) + rule.period - now
  end

  function log.charge(state, rule, tokens)
    local total = min(state.total + tokens, state.base + rule.maxUsed)
    if state.first > state.last or (state.time < now and total > state.total) then
      state.last, state.time = state.last + 1, now
    end
    state.total = total
    rewrite(state, state.last, state.time, total)
    return state.time
  end

  -- The work is the entries made since the charge, whose running totals all drop.
  function log.refund(state, _, tokens, mark)
    local index = firstReaching(state, mark, 0)
    if index > state.last or entry(state, index) ~= mark then
      return
    end
    local before, _, after = state.base, entry(state, index)
    if index > state.first then
      _, before = entry(state, index - 1)
    end
    local refunded = min(tokens, after - before)
    local removed = refunded == after - before and 1 or 0
    state.last = state.last - removed
    for i = index, state.last do
      local time, total = entry(state, i + removed)
      state.rewritten[i] = pack(ENTRY, time, total - refunded)
    end
    state.kept = min(state.kept, index - 1)
    state.total = state.total - refunded
    state.time = state.first <= state.last and entry(state, state.last) or 0
  end

  function log.read(state, rule)
    local reset = state.first > state.last and 0 or state.time + rule.period - now
    return max(0, rule.tokens - (state.total - state.base)), reset
  end

  function log.save(state, rule, key)
    local first, last, kept = state.first, state.last, state.kept
    local _, life = log.read(state, rule)
    local tail = table.concat(state.rewritten, '', kept + 1, last)
    if kept >= PAGE_SLOTS and first <= last / 2 then
      call('SETRANGE', key, format('%d', (kept + 1) * SLOT_BYTES), tail)
      call('SETRANGE', key, '0', pack(HEADER, first, last, state.base))
      call('PEXPIRE', key, lifetime(life))
      return
    end
    -- A short log, or one that has half lapsed, is written afresh without its lapsed entries.
    local body = ''
    if first <= kept then
      body = kept < PAGE_SLOTS and state.pages[0]:sub(first * SLOT_BYTES + 1, (kept + 1) * SLOT_BYTES)
        or call('GETRANGE', key, slots(first, kept))
    end
    call('SET', key, pack(HEADER, 1, last - first + 1, state.base) .. body .. tail, 'PX', lifetime(life))
  end

  algorithms['sliding-log'] = log
end
