-- The twin of SlidingLog.java. The log is one string of 16-byte slots: a header, then entries 1, 2, 3 and so on.
-- It is read a page at a time and appended to in place, so a long log costs little more than a short one.
-- A step's value is the running total. A charge that has raised it enters the log only when the value comes back.
algorithms['sliding-log'] = function(tokens, period, _, _, maxUsed)
  local HEADER, ENTRY = '<I4I4d', '<dd' -- first, last, base; time, total
  local SLOT_BYTES, PAGE_SLOTS = 16, 64

  local function slots(from, to)
    return format('%d', from * SLOT_BYTES), format('%d', (to + 1) * SLOT_BYTES - 1)
  end

  local function pageOf(log, index)
    local start = index - index % PAGE_SLOTS
    local page = log.pages[start]
    if not page then
      page = readAnyType('GETRANGE', log.key, slots(start, start + PAGE_SLOTS - 1))
      log.pages[start] = page
    end
    return page, (index - start) * SLOT_BYTES + 1
  end

  -- Entries up to log.kept are as Redis has them, and later ones are in log.rewritten.
  local function stored(log, index)
    if index > log.kept then
      return unpackFrom(ENTRY, log.rewritten[index])
    end
    return unpackFrom(ENTRY, pageOf(log, index))
  end

  -- A refund lowers the total of its own entry and of all later ones. Until the log is saved it is only noted, so that
  -- a call rewrites those entries once, however many refunds it has.
  local function refundedUpTo(log, index)
    local sum = 0
    if log.refunds then
      for itsIndex, refunded in pairs(log.refunds) do
        sum = itsIndex <= index and sum + refunded or sum
      end
    end
    return sum
  end

  local function entry(log, index)
    local time, total = stored(log, index)
    return time, total - refundedUpTo(log, index)
  end

  local function totalBefore(log, index)
    return index == log.first and log.base or select(2, entry(log, index - 1))
  end

  -- The first entry whose time and total both reach these. Steps double from the front, where it usually is.
  local function firstReaching(log, time, total)
    local low, high, step = log.first, log.last + 1, 1
    while low < high do
      local probe = min(low + step - 1, floor((low + high) / 2))
      local itsTime, itsTotal = entry(log, probe)
      if itsTime >= time and itsTotal >= total then
        high = probe
      else
        low, step = probe + 1, step * 2
      end
    end
    return low
  end

  -- If the clock has stepped back, the tokens join the last entry.
  local function enter(log, total, time)
    if total and total > log.total then
      if log.first > log.last or log.time < time then
        log.last, log.time = log.last + 1, time
      end
      log.total, log.kept = total, min(log.kept, log.last - 1)
      log.rewritten[log.last] = pack(ENTRY, log.time, total + refundedUpTo(log, log.last))
    end
  end

  -- Refunds from the entry at the token's moment. A negative token stands for that moment or, failing that, later ones.
  local function refund(log, most, refundToken)
    local index = firstReaching(log, math.abs(refundToken), 0)
    while most > 0 and index <= log.last and (entry(log, index) == refundToken or (refundToken < 0 and -refundToken > now - period)) do
      local refunded = min(most, totalBefore(log, index + 1) - totalBefore(log, index))
      log.refunds = log.refunds or {}
      log.refunds[index], log.total = (log.refunds[index] or 0) + refunded, log.total - refunded
      most, index = most - refunded, index + 1
    end
    while log.refunds and log.first <= log.last and totalBefore(log, log.last) == log.total do
      log.last = log.last - 1
    end
    log.kept, log.time = min(log.kept, log.last), log.first <= log.last and entry(log, log.last) or 0
  end

  -- Enters at their own moments the tokens that were charged late. They are only noted until then, so that a run of
  -- them rewrites the later entries once.
  local function enterLate(log)
    local late, refunds = log.late, log.refunds or {}
    local from = firstReaching(log, log.earliestLate, 0)
    for index in pairs(refunds) do
      from = min(from, index)
    end
    local total = totalBefore(log, from)
    local before = total
    for index = from, log.last do
      local time, itsTotal = stored(log, index)
      late[time], before = (late[time] or 0) + itsTotal - before - (refunds[index] or 0), itsTotal
    end
    local times = {}
    for time, itsTokens in pairs(late) do
      times[#times + 1] = itsTokens > 0 and time or nil
    end
    table.sort(times)
    for i, time in ipairs(times) do
      total = total + late[time]
      log.rewritten[from - 1 + i] = pack(ENTRY, time, total)
    end
    log.kept, log.last, log.total, log.time = min(log.kept, from - 1), from - 1 + #times, total, times[#times] or log.time
    log.late, log.refunds = nil, nil
  end

  local function noteLate(log, cost, time)
    if not log.late then
      log.late, log.lateTokens, log.earliestLate, log.latestLate = {}, 0, time, time
    end
    cost = min(cost, log.base + maxUsed - log.total - log.lateTokens)
    if cost > 0 then
      log.late[time], log.lateTokens = (log.late[time] or 0) + cost, log.lateTokens + cost
      log.earliestLate, log.latestLate = min(log.earliestLate, time), max(log.latestLate, time)
    end
    local reset = max(log.latestLate, log.first <= log.last and log.time or 0) + period - now
    return 0, 0, tokens - (log.total + log.lateTokens - log.base), reset, log.total, reset
  end

  -- Appends entries to the parts with their totals lowered. It takes a page at a time, as a long log has 100,000.
  local function appendLowered(parts, entries, from, to, by)
    for index = from, to, PAGE_SLOTS do
      local count = min(PAGE_SLOTS, to - index + 1)
      local layout = '<' .. ('dd'):rep(count)
      local numbers = { unpackFrom(layout, entries, index * SLOT_BYTES + 1) }
      for i = 2, 2 * count, 2 do
        numbers[i] = numbers[i] - by
      end
      parts[#parts + 1] = pack(layout, unpack(numbers, 1, 2 * count))
    end
  end

  -- Gives the entries from the first that has changed. An emptied one goes, or work that is always refunded would
  -- grow the log without bound.
  local function applyRefunds(log, tail)
    local indexes = {}
    for index in pairs(log.refunds) do
      indexes[#indexes + 1] = index <= log.last and index or nil
    end
    table.sort(indexes)
    local from = min(indexes[1] or log.kept + 1, log.kept + 1)
    local entries = (from <= log.kept and call('GETRANGE', log.key, slots(from, log.kept)) or '') .. tail
    local parts, done, refunded, emptied = {}, from, 0, 0
    for _, index in ipairs(indexes) do
      appendLowered(parts, entries, done - from, index - 1 - from, refunded)
      local isEmpty = totalBefore(log, index + 1) == totalBefore(log, index)
      refunded, done, emptied = refunded + log.refunds[index], isEmpty and index + 1 or index, emptied + (isEmpty and 1 or 0)
    end
    appendLowered(parts, entries, done - from, log.last - from, refunded)
    log.kept, log.last = from - 1, log.last - emptied
    return table.concat(parts)
  end

  local function save(log, total, lifeMillis)
    enter(log, total, now)
    if log.late then
      enterLate(log)
    end
    local tail = table.concat(log.rewritten, '', log.kept + 1, log.last)
    if log.refunds then
      tail = applyRefunds(log, tail)
    end
    local key, first, last, kept = log.key, log.first, log.last, log.kept
    if kept >= PAGE_SLOTS and first <= last / 2 then
      call('SETRANGE', key, format('%d', (kept + 1) * SLOT_BYTES), tail)
      call('SETRANGE', key, '0', pack(HEADER, first, last, log.base))
      call('PEXPIRE', key, lifeMillis)
      return
    end
    -- A short log, or one that has half lapsed, is written afresh without its lapsed entries.
    local body = ''
    if first <= kept then
      body = kept < PAGE_SLOTS and log.pages[0]:sub(first * SLOT_BYTES + 1, (kept + 1) * SLOT_BYTES)
        or call('GETRANGE', key, slots(first, kept))
    end
    call('SET', key, pack(HEADER, 1, last - first + 1, log.base) .. body .. tail, 'PX', lifeMillis)
  end

  local function open(key)
    local log = {
      key = key, save = save, pages = {}, rewritten = {},
      first = 1, last = 0, kept = 0, base = 0, time = 0, total = 0, -- time and total are the last entry's
    }
    local head = pageOf(log, 0)
    if #head < SLOT_BYTES then
      return log
    end
    local first, last, base = unpackFrom(HEADER, head)
    local tail, offset = pageOf(log, last)
    if first < 1 or first > last or #tail < offset + SLOT_BYTES - 1 then
      return log
    end
    local time, total = unpackFrom(ENTRY, tail, offset)
    if time > now - period and time <= horizon then
      log.first, log.last, log.kept, log.base, log.time, log.total = first, last, last, base, time, total
      log.first = firstReaching(log, now - period + 1, 0)
      if log.first > first then
        _, log.base = entry(log, log.first - 1)
      end
    end
    return log
  end

  return function(value, key, cost, mayWait, chargedToken)
    local log = paged[key] or open(KEYS[#KEYS + 1 + key])
    paged[key] = log
    enter(log, value, now)
    local isLate = cost > 0 and chargedToken > 0
    if isLate and chargedToken > now - period then
      return noteLate(log, cost, min(chargedToken, now))
    elseif log.late then
      enterLate(log)
    end
    if cost < 0 then
      refund(log, -cost, chargedToken)
    end

    local wait, refundToken, changed, total, time = 0, 0, cost < 0 or isLate, log.total, log.first <= log.last and log.time
    if cost > 0 and not isLate then
      local mustLapse = total + cost - tokens
      -- Only a debt can exceed the limit, and that is charged whatever its wait.
      if mustLapse > log.base and cost <= tokens then
        wait = entry(log, firstReaching(log, 0, mustLapse)) + period - now
      end
      if wait <= mayWait then
        total = min(total + cost, log.base + maxUsed)
        time = total > log.total and max(time or now, now) or time
        refundToken, changed = time, true
      end
    end
    local reset = time and time + period - now or 0
    return wait, refundToken, tokens - (total - log.base), reset, changed and total, reset
  end
end
