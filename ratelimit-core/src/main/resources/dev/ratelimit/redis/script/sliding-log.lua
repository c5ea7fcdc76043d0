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
      page = redis.pcall('GETRANGE', log.key, slots(start, start + PAGE_SLOTS - 1))
      -- A key of another type gives an error table, whose length is 0 like a missing key's.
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

  local function enter(log, total)
    if total and total > log.total then
      if log.first > log.last or log.time < now then
        log.last, log.time = log.last + 1, now
      end
      log.total, log.kept = total, min(log.kept, log.last - 1)
      log.rewritten[log.last] = pack(ENTRY, log.time, total + refundedUpTo(log, log.last))
    end
  end

  local function refund(log, most, mark)
    local index = firstReaching(log, mark, 0)
    if index > log.last or entry(log, index) ~= mark then
      return
    end
    local refunded = min(most, totalBefore(log, index + 1) - totalBefore(log, index))
    log.refunds = log.refunds or {}
    log.refunds[index], log.total = (log.refunds[index] or 0) + refunded, log.total - refunded
    while log.first <= log.last and totalBefore(log, log.last) == log.total do
      log.last = log.last - 1
    end
    log.kept, log.time = min(log.kept, log.last), log.first <= log.last and entry(log, log.last) or 0
  end

  -- An emptied entry goes, or work that is always handed back would grow the log without bound.
  local function applyRefunds(log)
    local refunds, from = log.refunds, log.kept + 1
    for index in pairs(refunds) do
      from = min(from, index)
    end
    local rewritten, last, before, refunded = {}, from - 1, totalBefore(log, from), 0
    for index = from, log.last do
      local time, total = stored(log, index)
      refunded = refunded + (refunds[index] or 0)
      if total - refunded > before then
        last, before = last + 1, total - refunded
        rewritten[last] = pack(ENTRY, time, before)
      end
    end
    log.rewritten, log.kept, log.last = rewritten, from - 1, last
  end

  local function save(log, total, lifeMillis)
    enter(log, total)
    if log.refunds then
      applyRefunds(log)
    end
    local key, first, last, kept = log.key, log.first, log.last, log.kept
    local tail = table.concat(log.rewritten, '', kept + 1, last)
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

  return function(value, key, cost, patience, chargedMark)
    local log = paged[key] or open(KEYS[#KEYS + 1 + key])
    paged[key] = log
    enter(log, value)
    if cost < 0 then
      refund(log, -cost, chargedMark)
    end

    local wait, mark, changed, total, time = 0, 0, cost < 0, log.total, log.first <= log.last and log.time
    if cost > 0 then
      local mustLapse = total + cost - tokens
      -- Only a debt can exceed the limit, and that is charged whatever its wait.
      if mustLapse > log.base and cost <= tokens then
        wait = entry(log, firstReaching(log, 0, mustLapse)) + period - now
      end
      if wait <= patience then
        total = min(total + cost, log.base + maxUsed)
        time = total > log.total and max(time or now, now) or time
        mark, changed = time, true
      end
    end
    local reset = time and time + period - now or 0
    return wait, mark, max(0, tokens - (total - log.base)), reset, changed and total, reset
  end
end
