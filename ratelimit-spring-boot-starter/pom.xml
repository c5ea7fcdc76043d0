<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.ratelimit</groupId>
    <artifactId>ratelimit-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>ratelimit-spring-boot-starter</artifactId>
  <name>ratelimit-spring-boot-starter</name>
  <description>The one dependency that an application adds.</description>

  <properties>
    <module.name>dev.ratelimit.spring.starter</module.name>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.ratelimit</groupId>
      <artifactId>ratelimit-spring-boot-autoconfigure</artifactId>
      <version>${project.version}</version>
    </dependency>
    <!-- Boot 3.5's version. Gradle takes the highest version that any POM names, so a later one would override Boot's. -->
    <dependency>
      <groupId>io.lettuce</groupId>
      <artifactId>lettuce-core</artifactId>
      <version>6.6.0.RELEASE</version>
    </dependency>
  </dependencies>
</project>
