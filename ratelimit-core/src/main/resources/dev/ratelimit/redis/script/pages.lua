-- Reads or writes the pages in KEYS[2] onwards, which PageStore describes. Replies with a field for each, joined by NUL.
--
--   read <word>...                       the page; or nothing if words are given and it holds none of them
--   write (<version> <text> <life>)...   1 if the page still had that version and was written; else 0
--
-- A write changes the version, so sending it again does no harm.
local input = ARGV[1]
local action, at = struct.unpack('<s', input)

local function nextField()
  local field
  field, at = struct.unpack('<s', input, at)
  return field
end

local pages = redis.call('MGET', unpack(KEYS, 2))
for i = 1, #KEYS - 1 do
  local page = pages[i]
  if not page or not page:find('^%x%x%x%x%x%x%x%x') or page:find('\0', 1, true) then
    pages[i] = ''
  end
end

if action == 'read' then
  local words = {}
  while at <= #input do
    words[#words + 1] = nextField()
  end
  for i, page in ipairs(pages) do
    local wanted = #words == 0
    for _, word in ipairs(words) do
      wanted = wanted or page:find(word, 1, true)
    end
    pages[i] = wanted and page or ''
  end
  return table.concat(pages, '\0')
end

local written = {}
for i, page in ipairs(pages) do
  local version, text, lifeMillis = nextField(), nextField(), nextField()
  -- An error would end the connection that decisions use, and figures are not worth an outage.
  local done = page:sub(1, 8) == version and redis.pcall('SET', KEYS[i + 1], text, 'PX', lifeMillis).ok
  written[i] = done and '1' or '0'
end
return table.concat(written, '\0')
