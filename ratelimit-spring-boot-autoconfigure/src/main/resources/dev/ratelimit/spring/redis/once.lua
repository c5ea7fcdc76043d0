-- Goes before each script, and refuses a call whose number is not above the last one's. The fence outlasts any
-- client's retries. The script that follows does not see its key.
do
  local fence = table.remove(KEYS)
  if (tonumber(redis.call('MGET', fence)[1]) or 0) >= tonumber(ARGV[2]) then
    return redis.error_reply('ERR the Redis client sent a call again or late, and it was not run')
  end
  redis.call('SET', fence, ARGV[2], 'PX', '300000')
end
